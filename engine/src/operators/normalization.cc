#include "mxnet_core/normalization.h"

#include "kernels/common/strided.h"
#include "kernels/norm/group_norm.h"
#include "kernels/norm/l2.h"
#include "kernels/norm/lrn.h"
#include "operators/batch_norm.h"

namespace mxnet::core {
namespace {

NormGradients gradients(const Backward& call) {
  return {call.grad_inputs[0], call.grad_inputs[1], call.grad_inputs[2]};
}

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

  OperatorPointer channels_last(const Shape& data) const override {
    if (shows_moments_ || axis_of(param_.axis, data) != 1) return nullptr;
    auto turned = std::make_shared<LayerNormOperator>(*this);
    turned->param_.axis = -1;
    return turned;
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
    // The kernel would reject it too, but too late to leave the node to MXNet.
    if (param_.size % 2 == 0) refuse("nsize is even, expected an odd number");
    param_.alpha = attributes.real("alpha").value_or(param_.alpha);
    param_.beta = attributes.real("beta").value_or(param_.beta);
    param_.knorm = attributes.real("knorm").value_or(param_.knorm);
  }

  bool keeps_samples_apart() const override { return true; }

  OperatorPointer channels_last(const Shape& /*data*/) const override {
    return copy_with(*this, &LrnOperator::axis_, -1);
  }

  void forward(const Forward& call) const override {
    lrn_along(param_, split_at_axis("LRN", axis_, call.inputs[0].shape()), call.inputs[0].data(),
              call.outputs[0].data());
  }

  void backward(const Backward& call) const override {
    lrn_backward(param_, call.grad_outputs[0], call.inputs[0], call.grad_inputs[0]);
  }

 private:
  LrnParam param_;
  Index axis_ = 1;
};

// GroupNorm, and InstanceNorm, where each channel is a group. MXNet 1.x has one gamma per group.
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

  bool keeps_samples_apart() const override { return true; }

  OperatorPointer channels_last(const Shape& /*data*/) const override {
    return copy_with(*this, &GroupNormOperator::normalise_, group_norm_channels_last);
  }

  void forward(const Forward& call) const override {
    normalise_(eps_, call.inputs[0], call.inputs[1], call.inputs[2], call.outputs[0]);
  }

 private:
  double eps_;
  std::optional<Index> groups_;
  decltype(&group_norm) normalise_ = group_norm;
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

  bool keeps_samples_apart() const override { return true; }

  OperatorPointer channels_last(const Shape& /*data*/) const override {
    if (mode_ == "spatial") return nullptr;
    return copy_with(*this, &L2NormalizationOperator::channel_axis_, -1);
  }

  void forward(const Forward& call) const override {
    const Shape& shape = call.inputs[0].shape();
    const Index rows = extent_of(shape, 0, mode_ == "spatial" ? 2 : 1);
    const AxisSplit view = mode_ == "channel"
                               ? split_at_axis("L2Normalization", channel_axis_, shape)
                               : AxisSplit{rows, call.inputs[0].size() / rows, 1};
    l2_normalize(eps_, view, call.inputs[0].data(), call.outputs[0].data());
  }

 private:
  double eps_;
  std::string mode_;
  Index channel_axis_ = 1;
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
