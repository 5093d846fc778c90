#include "mxnet_core/dropout.h"

#include "operators/catalogue.h"

namespace mxnet::core {
namespace {

class DropoutOperator final : public Differentiable {
 public:
  explicit DropoutOperator(Attributes& attributes)
      : mode_(read_mode(attributes)),
        always_(attributes.choice("mode", {"training", "always"}) == "always") {
    param_.p = attributes.real("p").value_or(param_.p);
    param_.axes = attributes.integers("axes").value_or(Shape());
    attributes.ignore({"cudnn_off"});
  }

  Role role() const override { return is_random() ? Role() : role::Identity(); }
  bool is_random() const override { return active({}); }
  Mode mode() const override { return param_.p != 0 && !always_ ? mode_ : Mode::kNone; }

  Shapes infer_shapes(Shapes& inputs) const override {
    dropout_mask_shape(param_, inputs[0]);
    return inputs;
  }

  void forward(const Forward& call) const override {
    if (!active(call.context)) return convert(call.inputs[0], call.outputs[0]);
    const std::uint64_t seed = call.context.draw_seed();
    call.saved = seed;
    dropout_forward(param_, seed, call.inputs[0], call.outputs[0]);
  }

  void backward(const Backward& call) const override {
    if (!active(call.context)) return convert(call.grad_outputs[0], call.grad_inputs[0]);
    dropout_backward(param_, std::any_cast<std::uint64_t>(call.saved), call.grad_outputs[0],
                     call.grad_inputs[0]);
  }

 private:
  bool active(const Context& context) const {
    return param_.p != 0 && (always_ || trains(mode_, context));
  }

  DropoutParam param_;
  Mode mode_;
  bool always_;
};

}  // namespace

void add_dropout(Catalogue& catalogue) { catalogue.add<DropoutOperator>("Dropout"); }

}  // namespace mxnet::core
