// Arithmetic on two tensors or more, or on a tensor and a number.
#include "mxnet_core/binary.h"
#include "mxnet_core/dot.h"
#include "operator.h"

namespace mxnet::core::extension {
namespace {

class BinaryOperator final : public Operator {
 public:
  BinaryOperator(Attributes& /*attributes*/, Binary function, bool broadcasts)
      : function_(function), broadcasts_(broadcasts) {}

  int input_count() const override { return 2; }
  Role role() const override {
    return function_ == Binary::kAdd ? Role(role::Sum()) : role::Elementwise();
  }

  std::vector<Shape> infer_shapes(std::vector<Shape>& inputs) const override {
    if (!broadcasts_) complete("rhs", inputs[1], inputs[0]);
    require_known("rhs", inputs[1]);
    return {broadcast_shape(inputs[0], inputs[1])};
  }

  void forward(const Forward& call) override {
    binary_forward(function_, call.inputs[0], call.inputs[1], call.outputs[0]);
  }

  void backward(const Backward& call) override {
    binary_backward(function_, call.grad_outputs[0], call.inputs[0], call.inputs[1],
                    call.grad_inputs[0], call.grad_inputs[1]);
  }

 private:
  Binary function_;
  bool broadcasts_;
};

class ScalarOperator final : public Operator {
 public:
  ScalarOperator(Attributes& attributes, Binary function, bool scalar_first)
      : function_(function),
        scalar_first_(scalar_first),
        scalar_(static_cast<float>(attributes.real("scalar").value_or(1))) {
    attributes.ignore({"is_int"});
  }

  Role role() const override {
    if (function_ == Binary::kMultiply) return role::Scale{scalar_};
    if (function_ == Binary::kDivide && !scalar_first_) return role::Scale{1 / scalar_};
    return role::Elementwise();
  }

  void forward(const Forward& call) override {
    const Input scalar(&scalar_, {});
    binary_forward(function_, scalar_first_ ? scalar : call.inputs[0],
                   scalar_first_ ? call.inputs[0] : scalar, call.outputs[0]);
  }

  void backward(const Backward& call) override {
    const Input scalar(&scalar_, {});
    const Input& grad = call.grad_outputs[0];
    if (scalar_first_) {
      binary_backward(function_, grad, scalar, call.inputs[0], std::nullopt, call.grad_inputs[0]);
    } else {
      binary_backward(function_, grad, call.inputs[0], scalar, call.grad_inputs[0], std::nullopt);
    }
  }

 private:
  Binary function_;
  bool scalar_first_;
  float scalar_;
};

class AddOperator final : public Operator {
 public:
  explicit AddOperator(Attributes& attributes) : count_(attributes.input_count()) {}

  int input_count() const override { return count_; }
  Role role() const override { return count_ == 2 ? Role(role::Sum()) : role::Elementwise(); }

  std::vector<Shape> infer_shapes(std::vector<Shape>& inputs) const override {
    for (Shape& term : inputs) complete("a term", term, inputs[0]);
    return {inputs[0]};
  }

  void forward(const Forward& call) override { add_n(call.inputs, call.outputs[0]); }

  void backward(const Backward& call) override {
    for (const Output& grad : call.grad_inputs) copy(call.grad_outputs[0], grad);
  }

 private:
  int count_;
};

class DotOperator final : public Operator {
 public:
  DotOperator(Attributes& attributes, bool batch)
      : param_{attributes.boolean("transpose_a").value_or(false),
               attributes.boolean("transpose_b").value_or(false), batch} {
    attributes.choice("forward_stype", {"default"});
  }

  int input_count() const override { return 2; }
  Role role() const override { return param_; }

  std::vector<Shape> infer_shapes(std::vector<Shape>& inputs) const override {
    require_known("rhs", inputs[1]);
    return {dot_shape(param_, inputs[0], inputs[1])};
  }

  void forward(const Forward& call) override {
    dot_forward(param_, call.inputs[0], call.inputs[1], call.outputs[0]);
  }

  void backward(const Backward& call) override {
    dot_backward(param_, call.grad_outputs[0], call.inputs[0], call.inputs[1], call.grad_inputs[0],
                 call.grad_inputs[1]);
  }

 private:
  DotParam param_;
};

}  // namespace

void add_arithmetic(Catalogue& catalogue) {
  struct Names {
    Binary function;
    const char* same_shape;
    const char* broadcast;
    std::string scalar;
    bool ordered;
  };
  for (const Names& names : {
           Names{Binary::kAdd, "elemwise_add", "broadcast_add", "plus_scalar", false},
           Names{Binary::kSubtract, "elemwise_sub", "broadcast_sub", "minus_scalar", true},
           Names{Binary::kMultiply, "elemwise_mul", "broadcast_mul", "mul_scalar", false},
           Names{Binary::kDivide, "elemwise_div", "broadcast_div", "div_scalar", true},
           Names{Binary::kMaximum, "_maximum", "broadcast_maximum", "maximum_scalar", false},
           Names{Binary::kMinimum, "_minimum", "broadcast_minimum", "minimum_scalar", false},
           Names{Binary::kPower, "_power", "broadcast_power", "power_scalar", true},
       }) {
    catalogue.add<BinaryOperator>(names.same_shape, names.function, false);
    catalogue.add<BinaryOperator>(names.broadcast, names.function, true);
    catalogue.add<ScalarOperator>("_" + names.scalar, names.function, false);
    if (names.ordered) catalogue.add<ScalarOperator>("_r" + names.scalar, names.function, true);
  }
  catalogue.add<BinaryOperator>("broadcast_plus", Binary::kAdd, true);
  catalogue.add<BinaryOperator>("broadcast_minus", Binary::kSubtract, true);
  catalogue.add<AddOperator>("add_n");
  catalogue.add<AddOperator>("ElementWiseSum");
  catalogue.add<DotOperator>("dot", false);
  catalogue.add<DotOperator>("batch_dot", true);
}

}  // namespace mxnet::core::extension
