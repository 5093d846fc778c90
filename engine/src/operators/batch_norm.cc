#include "operators/batch_norm.h"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "base/checks.h"
#include "kernels/norm/batch_norm_rows.h"

namespace mxnet::core {
namespace {

// What the forward pass leaves for the backward pass.
struct Normalized {
  /// The batch's mean and variance, if it used those.
  std::vector<Array> of_batch;
  /// For a fused activation.
  ChannelMap map;

  Moments moments(const std::vector<ArrayView>& inputs) const {
    if (of_batch.empty()) return {inputs[3], inputs[4]};
    return {of_batch[0].floats(), of_batch[1].floats()};
  }
};

}  // namespace

BatchNormOperator::BatchNormOperator(Attributes& attributes)
    : mode_(read_mode(attributes)),
      momentum_(static_cast<float>(attributes.real("momentum").value_or(0.9))),
      global_(attributes.boolean("use_global_stats").value_or(false)),
      shows_moments_(attributes.boolean("output_mean_var").value_or(false)) {
  param_.axis = attributes.integer("axis").value_or(param_.axis);
  param_.eps = attributes.real("eps").value_or(param_.eps);
  param_.fix_gamma = attributes.boolean("fix_gamma").value_or(param_.fix_gamma);
  attributes.ignore({"cudnn_off", "min_calib_range", "max_calib_range"});
}

OperatorPointer BatchNormOperator::on_last_axis(const Activation& activation) const {
  const auto changed = std::make_shared<BatchNormOperator>(*this);
  changed->param_.axis = -1;
  changed->fused_ = activation;
  return changed;
}

Shapes BatchNormOperator::infer_shapes(Shapes& inputs) const {
  const Shape channels{inputs[0][axis_index("BatchNorm", param_.axis, inputs[0])]};
  std::size_t input = 0;
  for (const char* name : {"gamma", "beta", "moving_mean", "moving_var"}) {
    complete(name, inputs[++input], channels);
  }
  return shows_moments_ ? std::vector{inputs[0], channels, channels} : Shapes{inputs[0]};
}

void BatchNormOperator::forward(const Forward& call) const {
  const std::vector<ArrayView>& in = call.inputs;
  Normalized& saved = call.saved.emplace<Normalized>();
  if (trains(mode(), call.context) && in[0].size() != 0) {
    saved.of_batch = {{DType::kFloat32, in[3].shape()}, {DType::kFloat32, in[3].shape()}};
    batch_moments(param_, in[0], saved.of_batch[0], saved.of_batch[1]);
    if (call.context.mutates && updates_in_forward(call.context))
      update_statistics(in, saved.moments(in));
  }
  const Moments used = saved.moments(in);
  if (fused_) {
    saved.map = batch_norm_map(param_, in[1], in[2], used);
    return by_rows::forward(saved.map, *fused_, in[0], call.outputs[0]);
  }
  batch_norm_forward(param_, in[0], in[1], in[2], used, call.outputs[0]);
  if (!shows_moments_) return;
  // MXNet's `var` output is really the inverse standard deviation.
  convert(used.mean, call.outputs[1]);
  const float* variance = used.variance.data();
  std::transform(
      variance, variance + used.variance.size(), call.outputs[2].data(),
      [&](float value) { return static_cast<float>(1 / std::sqrt(value + param_.eps)); });
}

void BatchNormOperator::backward(const Backward& call) const {
  const std::vector<ArrayView>& in = call.inputs;
  const auto& saved = std::any_cast<const Normalized&>(call.saved);
  const BatchNormBackwardMode step = batch_norm_mode(call);
  const Moments used = step.trains ? saved.moments(in) : Moments{in[3], in[4]};
  const NormGradients grads{call.grad_inputs[0], call.grad_inputs[1], call.grad_inputs[2]};
  fused_
      ? by_rows::backward(param_, saved.map, *fused_, call.grad_outputs[0], in[0], in[1], used,
                          step.trains, grads)
      : batch_norm_backward(param_, call.grad_outputs[0], in[0], in[1], used, step.trains, grads);
  if (step.updates_statistics && !saved.of_batch.empty()) update_statistics(in, used);
  fill(call.grad_inputs[3], 0);
  fill(call.grad_inputs[4], 0);
}

// MXNet updates the running mean and variance in the backward pass, so a forward-only call leaves
// them unchanged.
bool BatchNormOperator::updates_in_forward(const Context& context) const {
  return mode_ == Mode::kTrains || context.moves_statistics;
}

BatchNormBackwardMode BatchNormOperator::batch_norm_mode(const Backward& call) const {
  if (mode() == Mode::kFollows && call.context.batch_norm_mode)
    return call.context.batch_norm_mode(call.inputs[3].raw());
  const bool of_batch = trains(mode(), call.context);
  if (of_batch && !updates_in_forward(call.context)) {
    refuse(
        "BatchNorm updates its statistics in the backward pass, where an extension may not write "
        "them; train what optimize_for(\"stock\") gives, or set training=True");
  }
  return {of_batch, false};
}

void BatchNormOperator::update_statistics(const std::vector<ArrayView>& inputs,
                                          const Moments& toward) const {
  // MXNet may run two calls' backward passes concurrently, since it believes that they only read.
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  const auto follow = [&](const Input& now, const ArrayView& moving) {
    std::transform(
        now.data(), now.data() + now.size(), moving.data(), const_cast<float*>(moving.data()),
        [&](float value, float old) { return old * momentum_ + value * (1 - momentum_); });
  };
  follow(toward.mean, inputs[3]);
  follow(toward.variance, inputs[4]);
}

}  // namespace mxnet::core
