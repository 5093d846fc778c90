#include "mxnet_core/normalization.h"

#include <algorithm>
#include <cmath>

#include "operator.h"
#include "strided.h"

namespace mxnet::core::extension {
namespace {

NormGradients gradients(const Backward& call) {
  return {call.grad_inputs[0], call.grad_inputs[1], call.grad_inputs[2]};
}

// Its inputs are data, gamma, beta, moving_mean and moving_var.
class BatchNormOperator final : public Operator {
 public:
  explicit BatchNormOperator(Attributes& attributes)
      : mode_(attributes),
        momentum_(static_cast<float>(attributes.real("momentum").value_or(0.9))),
        global_(attributes.boolean("use_global_stats").value_or(false)),
        shows_moments_(attributes.boolean("output_mean_var").value_or(false)) {
    param_.axis = attributes.integer("axis").value_or(param_.axis);
    param_.eps = attributes.real("eps").value_or(param_.eps);
    param_.fix_gamma = attributes.boolean("fix_gamma").value_or(param_.fix_gamma);
    attributes.ignore({"cudnn_off"});
  }

  int input_count() const override { return 5; }
  int output_count() const override { return shows_moments_ ? 3 : 1; }
  std::vector<int> mutated_inputs() const override { return {3, 4}; }
  Role role() const override { return of_batch() || shows_moments_ ? Role() : param_; }
  const Mode* mode() const override { return global_ ? nullptr : &mode_; }

  std::vector<Shape> infer_shapes(std::vector<Shape>& inputs) const override {
    const Shape channels{inputs[0][axis_index("BatchNorm", param_.axis, inputs[0])]};
    std::size_t input = 0;
    for (const char* name : {"gamma", "beta", "moving_mean", "moving_var"}) {
      complete(name, inputs[++input], channels);
    }
    return shows_moments_ ? std::vector{inputs[0], channels, channels}
                          : std::vector<Shape>{inputs[0]};
  }

  void forward(const Forward& call) override {
    const std::vector<Input>& in = call.inputs;
    if (of_batch() && in[0].size() != 0) learn(in[0], in[3], in[4]);
    const Moments used = moments(in);
    batch_norm_forward(param_, in[0], in[1], in[2], used, call.outputs[0]);
    if (!shows_moments_) return;
    // What MXNet calls var here is the inverse of the deviation.
    copy(used.mean, call.outputs[1]);
    const float* variance = used.variance.data();
    std::transform(
        variance, variance + used.variance.size(), call.outputs[2].data(),
        [&](float value) { return static_cast<float>(1 / std::sqrt(value + param_.eps)); });
  }

  void backward(const Backward& call) override {
    if (mode() != nullptr) mode_.require_known();
    if (of_batch() && mode_.by_signal()) {
      throw std::invalid_argument(
          "BatchNorm moves its statistics in the backward pass, where an extension may not write "
          "them; train what optimize_for(\"stock\") gives, or set training=True");
    }
    batch_norm_backward(param_, call.grad_outputs[0], call.inputs[0], call.inputs[1],
                        moments(call.inputs), of_batch(), gradients(call));
    for (const Output& moving : {call.grad_inputs[3], call.grad_inputs[4]}) {
      std::fill_n(moving.data(), moving.size(), 0.0F);
    }
  }

 private:
  bool of_batch() const { return mode_.training() && !global_; }

  Moments moments(const std::vector<Input>& inputs) const {
    if (mean_.empty()) return {inputs[3], inputs[4]};
    return {{mean_.data(), inputs[3].shape()}, {variance_.data(), inputs[3].shape()}};
  }

  void learn(const Input& data, const Input& moving_mean, const Input& moving_variance) {
    const Shape& shape = moving_mean.shape();
    mean_.resize(static_cast<std::size_t>(moving_mean.size()));
    variance_.resize(mean_.size());
    batch_moments(param_, data, {mean_.data(), shape}, {variance_.data(), shape});
    // Stock moves them in the backward pass, and so not at all in a call that has none.
    if (mode_.by_signal()) return;
    const auto follow = [&](const std::vector<float>& batch, const Input& moving) {
      std::transform(batch.begin(), batch.end(), moving.data(), const_cast<float*>(moving.data()),
                     [&](float now, float old) { return old * momentum_ + now * (1 - momentum_); });
    };
    follow(mean_, moving_mean);
    follow(variance_, moving_variance);
  }

  BatchNormParam param_;
  Mode mode_;
  float momentum_;
  bool global_;
  bool shows_moments_;
  std::vector<float> mean_;
  std::vector<float> variance_;
};

class LayerNormOperator final : public Operator {
 public:
  explicit LayerNormOperator(Attributes& attributes)
      : shows_moments_(attributes.boolean("output_mean_var").value_or(false)) {
    param_.axis = attributes.integer("axis").value_or(param_.axis);
    param_.eps = attributes.real("eps").value_or(param_.eps);
  }

  int input_count() const override { return 3; }
  int output_count() const override { return shows_moments_ ? 3 : 1; }

  std::vector<Shape> infer_shapes(std::vector<Shape>& inputs) const override {
    Shape reduced = inputs[0];
    Index& extent = reduced[axis_index("LayerNorm", param_.axis, reduced)];
    complete("gamma", inputs[1], {extent});
    complete("beta", inputs[2], {extent});
    extent = 1;
    return shows_moments_ ? std::vector{inputs[0], reduced, reduced}
                          : std::vector<Shape>{inputs[0]};
  }

  void forward(const Forward& call) override {
    layer_norm_forward(param_, call.inputs[0], call.inputs[1], call.inputs[2], call.outputs[0],
                       if_present(call.outputs, 1), if_present(call.outputs, 2));
  }

  void backward(const Backward& call) override {
    layer_norm_backward(param_, call.grad_outputs[0], call.inputs[0], call.inputs[1],
                        gradients(call));
  }

 private:
  LayerNormParam param_;
  bool shows_moments_;
};

class LrnOperator final : public Operator {
 public:
  explicit LrnOperator(Attributes& attributes) {
    param_.size = required("nsize", attributes.positive("nsize"));
    // The kernel would refuse it too, but then it is too late to leave the node to stock.
    if (param_.size % 2 == 0) throw std::invalid_argument("nsize is even, expected an odd number");
    param_.alpha = attributes.real("alpha").value_or(param_.alpha);
    param_.beta = attributes.real("beta").value_or(param_.beta);
    param_.knorm = attributes.real("knorm").value_or(param_.knorm);
  }

  void forward(const Forward& call) override {
    lrn_forward(param_, call.inputs[0], call.outputs[0]);
  }

  void backward(const Backward& call) override {
    lrn_backward(param_, call.grad_outputs[0], call.inputs[0], call.grad_inputs[0]);
  }

 private:
  LrnParam param_;
};

}  // namespace

void add_normalization(Catalogue& catalogue) {
  catalogue.add<BatchNormOperator>("BatchNorm");
  catalogue.add<LayerNormOperator>("LayerNorm");
  catalogue.add<LrnOperator>("LRN");
}

}  // namespace mxnet::core::extension
