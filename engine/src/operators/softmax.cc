#include "mxnet_core/softmax.h"

#include "kernels/norm/softmax.h"
#include "operators/defined.h"

namespace mxnet::core {
namespace {

class SoftmaxOperator final : public Differentiable {
 public:
  SoftmaxOperator(Attributes& attributes, bool log)
      : param_{attributes.integer("axis").value_or(-1), attributes.real("temperature").value_or(1),
               log},
        use_length_(attributes.boolean("use_length").value_or(false)),
        type_(attributes.choice<DType>("dtype", {{"float32", DType::kFloat32}})) {
    // The kernel would reject it too, but too late to leave the node to MXNet.
    if (!(param_.temperature > 0)) {
      refuse("temperature is " + std::to_string(param_.temperature) + ", expected above 0");
    }
    if (log && use_length_) refuse("use_length is for softmax only");
  }

  std::size_t input_count() const override { return use_length_ ? 2 : 1; }
  bool is_integer(std::size_t input) const override { return input == 1; }
  bool completes() const override { return true; }
  Role role() const override { return param_; }

  DTypes infer_types(const DTypes& inputs) const override {
    require_float(inputs[0]);
    return {type_.value_or(inputs[0])};
  }

  Shapes infer_shapes(Shapes& inputs) const override {
    const Shape length = softmax_length_shape(param_, inputs[0]);
    if (use_length_) complete("length", inputs[1], length);
    return {inputs[0]};
  }

  OperatorPointer channels_last(const Shape& data) const override {
    if (use_length_ || axis_of(param_.axis, data) != 1) return nullptr;
    auto turned = std::make_shared<SoftmaxOperator>(*this);
    turned->param_.axis = -1;
    return turned;
  }

  void forward(const Forward& call) const override {
    with_lengths(call.inputs, [&](const Lengths& lengths) {
      softmax_forward(param_, call.inputs[0], lengths, call.outputs[0]);
    });
  }

  void backward(const Backward& call) const override {
    with_lengths(call.inputs, [&](const Lengths& lengths) {
      softmax_backward(param_, call.grad_outputs[0], call.outputs[0], lengths, call.grad_inputs[0]);
    });
    if (use_length_) fill(call.grad_inputs[1], 0);
  }

 private:
  template <typename Use>
  void with_lengths(const std::vector<ArrayView>& inputs, const Use& use) const {
    if (!use_length_) return use(std::nullopt);
    const std::vector<std::int32_t> lengths = softmax_lengths(inputs[1]);
    use(Lengths({lengths.data(), inputs[1].shape()}));
  }

  SoftmaxParam param_;
  bool use_length_;
  std::optional<DType> type_;
};

// Over the last axis, or over the channels.
class SoftmaxActivationOperator final : public Operator {
 public:
  explicit SoftmaxActivationOperator(Attributes& attributes)
      : axis_(attributes.choice("mode", {"instance", "channel"}) == "channel" ? 1 : -1) {}

  Shapes infer_shapes(Shapes& inputs) const override {
    axis_of(axis_, inputs[0]);
    return inputs;
  }

  OperatorPointer channels_last(const Shape& /*data*/) const override {
    if (axis_ != 1) return nullptr;
    return copy_with(*this, &SoftmaxActivationOperator::axis_, -1);
  }

  void forward(const Forward& call) const override {
    softmax_forward({axis_}, call.inputs[0], std::nullopt, call.outputs[0]);
  }

 private:
  Index axis_;
};

Definition softmin(Attributes& attributes) {
  const auto own = std::make_shared<SoftmaxOperator>(attributes, false);
  return {own->input_count(), [=](const DTypes& inputs) { return own->infer_types(inputs); },
          [=](Shapes& inputs) { return own->infer_shapes(inputs); },
          [=](Forward call) {
            const Array negated = evaluate("negative", {}, {call.inputs[0]});
            call.inputs[0] = negated;
            own->forward(call);
          }};
}

}  // namespace

void add_softmax(Catalogue& catalogue) {
  catalogue.add<SoftmaxOperator>("softmax", false);
  catalogue.add<SoftmaxOperator>("log_softmax", true);
  define(catalogue, "softmin", softmin);
  catalogue.add<SoftmaxActivationOperator>("SoftmaxActivation");
}

}  // namespace mxnet::core
