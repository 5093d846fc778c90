// Functions of one element.
#include <algorithm>

#include "mxnet_core/activation.h"
#include "mxnet_core/binary.h"
#include "mxnet_core/unary.h"
#include "operator.h"

namespace mxnet::core::extension {
namespace {

class UnaryOperator final : public Operator {
 public:
  UnaryOperator(Attributes& /*attributes*/, Unary function) : function_(function) {}

  Role role() const override { return role::Elementwise(); }

  void forward(const Forward& call) override {
    unary_forward(function_, call.inputs[0], call.outputs[0]);
  }

  void backward(const Backward& call) override {
    unary_backward(function_, call.grad_outputs[0], call.inputs[0], call.outputs[0],
                   call.grad_inputs[0]);
  }

 private:
  Unary function_;
};

class ActivationOperator final : public Operator {
 public:
  explicit ActivationOperator(const Activation& activation) : activation_(activation) {}

  Role role() const override {
    return activation_.kind == Activation::kIdentity ? role::Identity() : Role(activation_);
  }

  void forward(const Forward& call) override {
    activation_forward(activation_, call.inputs[0], call.outputs[0]);
  }

  void backward(const Backward& call) override {
    activation_backward(activation_, call.grad_outputs[0], call.inputs[0], call.outputs[0],
                        call.grad_inputs[0]);
  }

 private:
  Activation activation_;
};

// LeakyReLU with learnt slopes: one for each channel, or any shape that broadcasts to the data.
class PreluOperator final : public Operator {
 public:
  int input_count() const override { return 2; }

  std::vector<Shape> infer_shapes(std::vector<Shape>& inputs) const override {
    const Shape& data = inputs[0];
    if (inputs[1] == Shape{kUnknown} && data.size() > 1) inputs[1] = {data[1]};
    require_known("gamma", inputs[1]);
    if (broadcast_shape(data, aligned(inputs[1], data)) != data) {
      throw std::invalid_argument("gamma " + to_string(inputs[1]) + " does not broadcast to data");
    }
    return {data};
  }

  void forward(const Forward& call) override {
    const Input &data = call.inputs[0], &gamma = call.inputs[1];
    binary_forward(Binary::kPrelu, data, {gamma.data(), aligned(gamma.shape(), data.shape())},
                   call.outputs[0]);
  }

  void backward(const Backward& call) override {
    const Shape shape = aligned(call.inputs[1].shape(), call.inputs[0].shape());
    binary_backward(Binary::kPrelu, call.grad_outputs[0], call.inputs[0],
                    {call.inputs[1].data(), shape}, call.grad_inputs[0],
                    Output(call.grad_inputs[1].data(), shape));
  }

 private:
  // Stock lays the slopes' axes, from the last, along those of the channels and the batch that they
  // fit. It refuses all else; then their first axis is the channels, or they have the data's rank.
  static Shape aligned(Shape gamma, const Shape& data) {
    Shape left = gamma, stock(data.size(), 1);
    for (std::size_t axis = std::min<std::size_t>(data.size(), 2); axis-- > 0 && !left.empty();) {
      if (left.back() != data[axis] && left.back() != 1) continue;
      stock[axis] = left.back();
      left.pop_back();
    }
    if (left.empty()) return stock;
    if (gamma.size() < data.size()) {
      gamma.insert(gamma.begin(), 1);
      gamma.resize(data.size(), 1);
    }
    return gamma;
  }
};

std::unique_ptr<Operator> activation(const Activation& function) {
  return std::make_unique<ActivationOperator>(function);
}

std::unique_ptr<Operator> make_activation(Attributes& attributes) {
  const auto kind =
      attributes.choice<Activation::Kind>("act_type", {{"relu", Activation::kRelu},
                                                       {"sigmoid", Activation::kSigmoid},
                                                       {"tanh", Activation::kTanh},
                                                       {"softrelu", Activation::kSoftrelu},
                                                       {"softsign", Activation::kSoftsign}});
  return activation({required("act_type", kind)});
}

std::unique_ptr<Operator> make_leaky_relu(Attributes& attributes) {
  const auto type = attributes.choice("act_type", {"leaky", "elu", "selu", "gelu", "prelu"});
  const auto slope = static_cast<float>(attributes.real("slope").value_or(0.25));
  attributes.ignore({"lower_bound", "upper_bound"});
  if (type == "prelu") return std::make_unique<PreluOperator>();
  if (type == "selu") return activation({Activation::kSelu});
  if (type == "gelu") return activation({Activation::kGelu});
  return activation({type == "elu" ? Activation::kElu : Activation::kLeaky, slope});
}

std::unique_ptr<Operator> make_clip(Attributes& attributes) {
  return activation({Activation::kClip,
                     static_cast<float>(required("a_min", attributes.real("a_min"))),
                     static_cast<float>(required("a_max", attributes.real("a_max")))});
}

}  // namespace

void add_elementwise(Catalogue& catalogue) {
  for (int i = 0; i < kUnaryCount; ++i) {
    catalogue.add<UnaryOperator>(name_of(static_cast<Unary>(i)), static_cast<Unary>(i));
  }
  catalogue.add("Activation", make_activation);
  catalogue.add("LeakyReLU", make_leaky_relu);
  catalogue.add("clip", make_clip);
  const auto fixed = [&](const char* name, Activation::Kind kind) {
    catalogue.add(name, [=](Attributes& /*attributes*/) { return activation({kind}); });
  };
  fixed("relu", Activation::kRelu);
  fixed("sigmoid", Activation::kSigmoid);
  fixed("softsign", Activation::kSoftsign);
  fixed("identity", Activation::kIdentity);
  fixed("_copy", Activation::kIdentity);
}

}  // namespace mxnet::core::extension
