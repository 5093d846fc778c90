// Elementwise unary operators and activations.
#include <algorithm>

#include "kernels/stage/kernel.h"
#include "mxnet_core/activation.h"
#include "mxnet_core/binary.h"
#include "mxnet_core/unary.h"
#include "operators/catalogue.h"

namespace mxnet::core {
namespace {

template <typename Function>
void map_integers(const Forward& call, const Function& function) {
  const ElementsAs<Index> in(call.inputs[0]);
  write_as<Index>(call.outputs[0], [&](Index* out) {
    std::transform(in.data(), in.data() + call.inputs[0].size(), out, function);
  });
}

BlockFunction function_of(const Activation& activation) {
  return [=](Index count, const float* const* in, float* out) {
    activate(activation, count, in[0], out);
  };
}

class UnaryOperator final : public Differentiable {
 public:
  UnaryOperator(Attributes& /*attributes*/, Unary function) : function_(function) {}

  Role role() const override { return role::Elementwise(); }

  BlockFunction block_function() const override {
    return [function = function_](Index count, const float* const* in, float* out) {
      apply_unary(function, count, in[0], out);
    };
  }

  DTypes infer_types(const DTypes& inputs) const override {
    const bool exact =
        function_ == Unary::kAbs || function_ == Unary::kNegative || function_ == Unary::kSquare;
    return exact ? inputs : Operator::infer_types(inputs);
  }

  void forward(const Forward& call) const override {
    if (!is_float(call.inputs[0].type())) {
      return map_integers(call, [&](Index x) {
        const auto bits = static_cast<std::uint64_t>(x);
        if (function_ == Unary::kSquare) return static_cast<Index>(bits * bits);
        return function_ == Unary::kAbs && x > 0 ? x : static_cast<Index>(0 - bits);
      });
    }
    unary_forward(function_, call.inputs[0], call.outputs[0]);
  }

  void backward(const Backward& call) const override {
    unary_backward(function_, call.grad_outputs[0], call.inputs[0], call.outputs[0],
                   call.grad_inputs[0]);
  }

 private:
  Unary function_;
};

class ActivationOperator final : public Differentiable {
 public:
  explicit ActivationOperator(const Activation& activation) : activation_(activation) {}

  Role role() const override {
    return activation_.kind == Activation::kIdentity ? role::Identity() : Role(activation_);
  }
  BlockFunction block_function() const override { return function_of(activation_); }

  std::optional<micro::Instruction> instruction() const override {
    if (!kernels::clamps(activation_)) return std::nullopt;
    return micro::Instruction{micro::Instruction::kClamp, 0, 0, kernels::bounds_of(activation_)};
  }

  DTypes infer_types(const DTypes& inputs) const override {
    const Activation::Kind kind = activation_.kind;
    const bool exact =
        kind == Activation::kIdentity || kind == Activation::kRelu || kind == Activation::kClip;
    return exact ? inputs : Operator::infer_types(inputs);
  }

  void forward(const Forward& call) const override {
    if (is_float(call.inputs[0].type())) {
      return activation_forward(activation_, call.inputs[0], call.outputs[0]);
    }
    const Activation& own = activation_;
    map_integers(call, [&](Index x) {
      if (own.kind != Activation::kClip) return own.kind == Activation::kRelu && x < 0 ? 0 : x;
      const auto value = static_cast<double>(x);
      return value > own.beta ? truncated(own.beta) : value < own.alpha ? truncated(own.alpha) : x;
    });
  }

  void backward(const Backward& call) const override {
    activation_backward(activation_, call.grad_outputs[0], call.inputs[0], call.outputs[0],
                        call.grad_inputs[0]);
  }

 private:
  Activation activation_;
};

// RReLU, for inference only, where the slope is the mean of the random training slopes.
class RandomReluOperator final : public Operator {
 public:
  explicit RandomReluOperator(float slope) : activation_{Activation::kLeaky, slope} {}

  Role role() const override { return activation_; }
  BlockFunction block_function() const override { return function_of(activation_); }
  Mode mode() const override { return Mode::kFollows; }

  void forward(const Forward& call) const override {
    if (call.context.training) refuse("act_type=rrelu is supported in inference only");
    activation_forward(activation_, call.inputs[0], call.outputs[0]);
  }

 private:
  Activation activation_;
};

// BlockGrad and MakeLoss, which are identities in the forward pass.
class GradientMark final : public TypeKeeping {
 public:
  explicit GradientMark(Attributes& attributes) {
    attributes.ignore({"grad_scale", "valid_thresh", "normalization"});
  }

  Role role() const override { return role::Identity(); }
  void forward(const Forward& call) const override { convert(call.inputs[0], call.outputs[0]); }
};

// LeakyReLU with learnt slopes: one for each channel, or any shape that broadcasts to the data.
class PreluOperator final : public Differentiable {
 public:
  std::size_t input_count() const override { return 2; }
  bool is_weight(std::size_t input) const override { return input == 1; }
  bool completes() const override { return true; }

  BlockFunction block_function() const override {
    return [](Index count, const float* const* in, float* out) {
      apply_binary(Binary::kPrelu, count, in[0], in[1], out);
    };
  }

  Shape operand_shape(const Shapes& inputs, std::size_t input) const override {
    return input == 0 ? inputs[0] : aligned(inputs[1], inputs[0]);
  }

  Shapes infer_shapes(Shapes& inputs) const override {
    const Shape& data = inputs[0];
    const bool open = inputs[1].size() == 1 && !is_known(inputs[1]);
    if (open && data.size() > 1) inputs[1] = {data[1]};
    require_known("gamma", inputs[1]);
    if (broadcast_shape(data, aligned(inputs[1], data)) != data) {
      refuse("gamma " + to_string(inputs[1]) + " does not broadcast to data");
    }
    return {data};
  }

  void forward(const Forward& call) const override {
    const ArrayView &data = call.inputs[0], &gamma = call.inputs[1];
    binary_forward(Binary::kPrelu, data, {gamma.data(), aligned(gamma.shape(), data.shape())},
                   call.outputs[0]);
  }

  void backward(const Backward& call) const override {
    const Shape shape = aligned(call.inputs[1].shape(), call.inputs[0].shape());
    binary_backward(Binary::kPrelu, call.grad_outputs[0], call.inputs[0],
                    {call.inputs[1].data(), shape}, call.grad_inputs[0].floats(),
                    Output(call.grad_inputs[1].data(), shape));
  }

 private:
  // The shape in which gamma broadcasts. MXNet matches gamma's axes, last first, against the
  // channel and batch axes, and rejects any other shape. For those, gamma starts at the channel
  // axis here, unless it has the data's rank.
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
  const auto type =
      attributes.choice("act_type", {"leaky", "elu", "selu", "gelu", "prelu", "rrelu"});
  const auto slope = static_cast<float>(attributes.real("slope").value_or(0.25));
  const double bounds = attributes.real("lower_bound").value_or(0.125) +
                        attributes.real("upper_bound").value_or(0.334);
  if (type == "rrelu") return std::make_unique<RandomReluOperator>(static_cast<float>(bounds / 2));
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
    const auto function = static_cast<Unary>(i);
    const std::string name = name_of(function);
    catalogue.add<UnaryOperator>({name, "_npi_" + name}, function);
  }
  catalogue.add<UnaryOperator>("_npi_absolute", Unary::kAbs);
  catalogue.add<GradientMark>({"BlockGrad", "MakeLoss", "make_loss"});
  catalogue.add("Activation", make_activation);
  catalogue.add("LeakyReLU", make_leaky_relu);
  catalogue.add("clip", make_clip);
  const auto fixed = [&](const Catalogue::Names& names, Activation::Kind kind) {
    catalogue.add(names, [=](Attributes& /*attributes*/) { return activation({kind}); });
  };
  fixed({"relu", "_npx_relu"}, Activation::kRelu);
  fixed({"sigmoid", "_npx_sigmoid"}, Activation::kSigmoid);
  fixed("softsign", Activation::kSoftsign);
  fixed({"identity", "_copy", "_np_copy", "_copyto"}, Activation::kIdentity);
}

}  // namespace mxnet::core
