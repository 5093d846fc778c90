#include "mxnet_core/softmax.h"

#include <algorithm>

#include "operator.h"

namespace mxnet::core::extension {
namespace {

class SoftmaxOperator final : public Operator {
 public:
  SoftmaxOperator(Attributes& attributes, bool log)
      : param_{attributes.integer("axis").value_or(-1), attributes.real("temperature").value_or(1),
               log},
        use_length_(attributes.boolean("use_length").value_or(false)) {
    attributes.choice("dtype", {"float32"});
    // The kernel would refuse it too, but then it is too late to leave the node to stock.
    if (!(param_.temperature > 0)) {
      throw std::invalid_argument("temperature is " + std::to_string(param_.temperature) +
                                  ", expected above 0");
    }
    if (log && use_length_) throw std::invalid_argument("use_length is for softmax only");
  }

  int input_count() const override { return use_length_ ? 2 : 1; }
  bool is_integer(int input) const override { return input == 1; }
  Role role() const override { return param_; }

  std::vector<Shape> infer_shapes(std::vector<Shape>& inputs) const override {
    const Shape length = softmax_length_shape(param_, inputs[0]);
    if (use_length_) complete("length", inputs[1], length);
    return {inputs[0]};
  }

  void forward(const Forward& call) override {
    softmax_forward(param_, call.inputs[0], lengths(call.inputs), call.outputs[0]);
  }

  void backward(const Backward& call) override {
    softmax_backward(param_, call.grad_outputs[0], call.outputs[0], lengths(call.inputs),
                     call.grad_inputs[0]);
    if (use_length_) std::fill_n(call.grad_inputs[1].data(), call.grad_inputs[1].size(), 0.0F);
  }

 private:
  Lengths lengths(const std::vector<Input>& inputs) const {
    return use_length_ ? Lengths(integers(inputs[1])) : std::nullopt;
  }

  SoftmaxParam param_;
  bool use_length_;
};

}  // namespace

void add_softmax(Catalogue& catalogue) {
  catalogue.add<SoftmaxOperator>("softmax", false);
  catalogue.add<SoftmaxOperator>("log_softmax", true);
}

}  // namespace mxnet::core::extension
