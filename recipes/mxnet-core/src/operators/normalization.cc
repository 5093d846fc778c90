#include "mxnet_core/normalization.h"

#include <algorithm>
#include <cmath>

#include "base/parallel.h"
#include "base/strided.h"
#include "kernels/spread.h"
#include "operators/catalogue.h"

namespace mxnet::core {
namespace {

NormGradients gradients(const Backward& call) {
  return {call.grad_inputs[0], call.grad_inputs[1], call.grad_inputs[2]};
}

// Its inputs are data, gamma, beta, moving_mean and moving_var.
class BatchNormOperator final : public Differentiable {
 public:
  explicit BatchNormOperator(Attributes& attributes)
      : mode_(read_mode(attributes)),
        momentum_(static_cast<float>(attributes.real("momentum").value_or(0.9))),
        global_(attributes.boolean("use_global_stats").value_or(false)),
        shows_moments_(attributes.boolean("output_mean_var").value_or(false)) {
    param_.axis = attributes.integer("axis").value_or(param_.axis);
    param_.eps = attributes.real("eps").value_or(param_.eps);
    param_.fix_gamma = attributes.boolean("fix_gamma").value_or(param_.fix_gamma);
    attributes.ignore({"cudnn_off", "min_calib_range", "max_calib_range"});
  }

  std::size_t input_count() const override { return 5; }
  std::size_t output_count() const override { return shows_moments_ ? 3 : 1; }
  bool is_weight(std::size_t input) const override { return input > 0; }
  std::vector<std::size_t> mutated_inputs() const override { return {3, 4}; }
  bool completes() const override { return true; }
  Role role() const override { return mode() == Mode::kTrains || shows_moments_ ? Role() : param_; }
  Mode mode() const override { return global_ ? Mode::kNone : mode_; }

  Shapes infer_shapes(Shapes& inputs) const override {
    const Shape channels{inputs[0][axis_index("BatchNorm", param_.axis, inputs[0])]};
    std::size_t input = 0;
    for (const char* name : {"gamma", "beta", "moving_mean", "moving_var"}) {
      complete(name, inputs[++input], channels);
    }
    return shows_moments_ ? std::vector{inputs[0], channels, channels} : Shapes{inputs[0]};
  }

  void forward(const Forward& call) const override {
    const std::vector<ArrayView>& in = call.inputs;
    call.saved.reset();
    if (trains(mode(), call.context) && in[0].size() != 0) learn(call);
    const Moments used = moments(in, call.saved);
    batch_norm_forward(param_, in[0], in[1], in[2], used, call.outputs[0]);
    if (!shows_moments_) return;
    // What MXNet calls var here is the inverse of the deviation.
    convert(used.mean, call.outputs[1]);
    const float* variance = used.variance.data();
    std::transform(
        variance, variance + used.variance.size(), call.outputs[2].data(),
        [&](float value) { return static_cast<float>(1 / std::sqrt(value + param_.eps)); });
  }

  void backward(const Backward& call) const override {
    const bool of_batch = trains(mode(), call.context);
    if (of_batch && !moves_statistics(call.context)) {
      refuse(
          "BatchNorm moves its statistics in the backward pass, where an extension may not write "
          "them; train what optimize_for(\"stock\") gives, or set training=True");
    }
    batch_norm_backward(param_, call.grad_outputs[0], call.inputs[0], call.inputs[1],
                        moments(call.inputs, call.saved), of_batch, gradients(call));
    fill(call.grad_inputs[3], 0);
    fill(call.grad_inputs[4], 0);
  }

 private:
  struct OfBatch {
    Array mean;
    Array variance;
  };

  // Stock moves them in the backward pass, and so not at all in a call that has none.
  bool moves_statistics(const Context& context) const {
    return mode_ == Mode::kTrains || context.moves_statistics;
  }

  static Moments moments(const std::vector<ArrayView>& inputs, const std::any& saved) {
    const auto* batch = std::any_cast<OfBatch>(&saved);
    if (batch == nullptr) return {inputs[3], inputs[4]};
    return {batch->mean.floats(), batch->variance.floats()};
  }

  void learn(const Forward& call) const {
    const Shape& shape = call.inputs[3].shape();
    const OfBatch batch{{DType::kFloat32, shape}, {DType::kFloat32, shape}};
    batch_moments(param_, call.inputs[0], batch.mean, batch.variance);
    call.saved = batch;
    if (!call.context.mutates || !moves_statistics(call.context)) return;
    const auto follow = [&](const Array& now, const ArrayView& moving) {
      std::transform(
          now.data(), now.data() + now.size(), moving.data(), const_cast<float*>(moving.data()),
          [&](float value, float old) { return old * momentum_ + value * (1 - momentum_); });
    };
    follow(batch.mean, call.inputs[3]);
    follow(batch.variance, call.inputs[4]);
  }

  BatchNormParam param_;
  Mode mode_;
  float momentum_;
  bool global_;
  bool shows_moments_;
};

class LayerNormOperator final : public Differentiable {
 public:
  explicit LayerNormOperator(Attributes& attributes)
      : shows_moments_(attributes.boolean("output_mean_var").value_or(false)) {
    param_.axis = attributes.integer("axis").value_or(param_.axis);
    param_.eps = attributes.real("eps").value_or(param_.eps);
  }

  std::size_t input_count() const override { return 3; }
  std::size_t output_count() const override { return shows_moments_ ? 3 : 1; }
  bool is_weight(std::size_t input) const override { return input > 0; }
  bool completes() const override { return true; }

  Shapes infer_shapes(Shapes& inputs) const override {
    Shape reduced = inputs[0];
    Index& extent = reduced[axis_index("LayerNorm", param_.axis, reduced)];
    complete("gamma", inputs[1], {extent});
    complete("beta", inputs[2], {extent});
    extent = 1;
    return shows_moments_ ? std::vector{inputs[0], reduced, reduced} : Shapes{inputs[0]};
  }

  void forward(const Forward& call) const override {
    layer_norm_forward(param_, call.inputs[0], call.inputs[1], call.inputs[2], call.outputs[0],
                       if_present(call.outputs, 1), if_present(call.outputs, 2));
  }

  void backward(const Backward& call) const override {
    layer_norm_backward(param_, call.grad_outputs[0], call.inputs[0], call.inputs[1],
                        gradients(call));
  }

 private:
  LayerNormParam param_;
  bool shows_moments_;
};

class LrnOperator final : public Differentiable {
 public:
  explicit LrnOperator(Attributes& attributes) {
    param_.size = required("nsize", attributes.positive("nsize"));
    // The kernel would refuse it too, but then it is too late to leave the node to stock.
    if (param_.size % 2 == 0) refuse("nsize is even, expected an odd number");
    param_.alpha = attributes.real("alpha").value_or(param_.alpha);
    param_.beta = attributes.real("beta").value_or(param_.beta);
    param_.knorm = attributes.real("knorm").value_or(param_.knorm);
  }

  void forward(const Forward& call) const override {
    lrn_forward(param_, call.inputs[0], call.outputs[0]);
  }

  void backward(const Backward& call) const override {
    lrn_backward(param_, call.grad_outputs[0], call.inputs[0], call.grad_inputs[0]);
  }

 private:
  LrnParam param_;
};

// GroupNorm, and InstanceNorm, in which each channel is a group. MXNet 1 has one gamma a group.
class GroupNormOperator final : public Operator {
 public:
  GroupNormOperator(Attributes& attributes, bool instance)
      : eps_(attributes.real("eps").value_or(instance ? 1e-3 : 1e-5)) {
    if (instance) return;
    groups_ = attributes.positive("num_groups").value_or(1);
    if (attributes.boolean("output_mean_var") == true) refuse("output_mean_var is not supported");
  }

  std::size_t input_count() const override { return 3; }
  bool is_weight(std::size_t input) const override { return input > 0; }
  bool completes() const override { return true; }

  Shapes infer_shapes(Shapes& inputs) const override {
    require_rank("data", inputs[0], 2, kMostAxes);
    const Index channels = inputs[0][1];
    if (groups_ && channels % *groups_ != 0) {
      refuse("num_groups does not divide the " + std::to_string(channels) + " channels");
    }
    complete("gamma", inputs[1], {groups_.value_or(channels)});
    complete("beta", inputs[2], inputs[1]);
    return {inputs[0]};
  }

  void forward(const Forward& call) const override {
    const Index groups = call.inputs[1].size();
    const Index lines = call.inputs[0].shape()[0] * groups;
    const Index n = call.inputs[0].size() / lines;
    for_each_block(lines, items_per_task(2 * n), [&](Index first, Index count) {
      for (Index line = first; line < first + count; ++line) {
        const float* x = call.inputs[0].data() + line * n;
        Spread spread{};
        simd::run([&] { spread = spread_of(x, n, eps_); });
        const float scale = call.inputs[1].data()[line % groups] / spread.deviation;
        const float shift = call.inputs[2].data()[line % groups];
        simd::fill(n, call.outputs[0].data() + line * n,
                   [=](Index i) { return (x[i] - spread.mean) * scale + shift; });
      }
    });
  }

 private:
  double eps_;
  std::optional<Index> groups_;
};

class L2NormalizationOperator final : public Operator {
 public:
  explicit L2NormalizationOperator(Attributes& attributes)
      : eps_(attributes.real("eps").value_or(1e-10)),
        mode_(attributes.choice("mode", {"instance", "channel", "spatial"}).value_or("instance")) {}

  Shapes infer_shapes(Shapes& inputs) const override {
    require_rank("data", inputs[0], mode_ == "instance" ? 1 : 2, kMostAxes);
    return inputs;
  }

  void forward(const Forward& call) const override {
    const Shape& shape = call.inputs[0].shape();
    const Index rows = extent_of(shape, 0, mode_ == "spatial" ? 2 : 1);
    const Around view = mode_ == "channel" ? around("L2Normalization", 1, shape)
                                           : Around{rows, call.inputs[0].size() / rows, 1};
    for_each_block(view.lines(), items_per_task(2 * view.extent), [&](Index first, Index count) {
      Lines in(view), out(view);
      for (Index line = first; line < first + count; ++line) {
        const float* x = in.read(call.inputs[0].data(), line);
        const double squares = simd::sum(view.extent, [=](Index i) { return x[i] * x[i]; });
        const auto norm = static_cast<float>(std::sqrt(squares + eps_));
        simd::fill(view.extent, out.target(call.outputs[0].data(), line),
                   [=](Index i) { return x[i] / norm; });
        out.store(call.outputs[0].data(), line);
      }
    });
  }

 private:
  double eps_;
  std::string mode_;
};

}  // namespace

void add_normalization(Catalogue& catalogue) {
  catalogue.add<BatchNormOperator>("BatchNorm");
  catalogue.add<LayerNormOperator>("LayerNorm");
  catalogue.add<LrnOperator>("LRN");
  catalogue.add<GroupNormOperator>("GroupNorm", false);
  catalogue.add<GroupNormOperator>("InstanceNorm", true);
  catalogue.add<L2NormalizationOperator>("L2Normalization");
}

}  // namespace mxnet::core
