#include "mxnet_core/dropout.h"

#include "operator.h"

namespace mxnet::core::extension {
namespace {

class DropoutOperator final : public Operator {
 public:
  explicit DropoutOperator(Attributes& attributes)
      : mode_(attributes), always_(attributes.choice("mode", {"training", "always"}) == "always") {
    param_.p = attributes.real("p").value_or(param_.p);
    param_.axes = attributes.integers("axes").value_or(Shape());
    attributes.ignore({"cudnn_off"});
  }

  Role role() const override { return active() ? Role() : role::Identity(); }
  const Mode* mode() const override { return param_.p != 0 && !always_ ? &mode_ : nullptr; }

  std::vector<Shape> infer_shapes(std::vector<Shape>& inputs) const override {
    dropout_mask_shape(param_, inputs[0]);
    return inputs;
  }

  void forward(const Forward& call) override {
    if (!active()) return copy(call.inputs[0], call.outputs[0]);
    seed_ = call.draw_seed();
    dropout_forward(param_, seed_, call.inputs[0], call.outputs[0]);
  }

  void backward(const Backward& call) override {
    if (mode() != nullptr) mode_.require_known();
    if (!active()) return copy(call.grad_outputs[0], call.grad_inputs[0]);
    dropout_backward(param_, seed_, call.grad_outputs[0], call.grad_inputs[0]);
  }

 private:
  bool active() const { return param_.p != 0 && (always_ || mode_.training()); }

  DropoutParam param_;
  Mode mode_;
  bool always_;
  std::uint64_t seed_ = 0;
};

}  // namespace

void add_dropout(Catalogue& catalogue) { catalogue.add<DropoutOperator>("Dropout"); }

}  // namespace mxnet::core::extension
