// Elementwise arithmetic on two or more tensors, or on a tensor and a scalar.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "mxnet_core/binary.h"
#include "operators/pairs.h"
#include "simd/loops.h"
#include "vendor/mkl.h"

namespace mxnet::core {
namespace {

// Up to kPower, the values match those of Binary.
enum Arithmetic {
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kMaximum,
  kMinimum,
  kPower,
  kModulo,
  kHypot,
  kArctan2,
  kCopySign,
  kLdexp,
  // These are for integers.
  kLcm,
  kBitwiseAnd,
  kBitwiseOr,
  kBitwiseXor,
};

bool has_kernel(Arithmetic function) { return function <= kPower; }

// Python's modulo: the result has the sign of the divisor. Callers return 0 for a zero divisor.
template <typename T>
T modulo(T remainder, T divisor) {
  return remainder != 0 && (remainder < 0) != (divisor < 0) ? remainder + divisor : remainder;
}

float apply(Arithmetic function, float a, float b) {
  if (function == kArctan2) return std::atan2(a, b);
  if (function == kLdexp) return a * std::exp2(b);
  return function == kHypot ? std::hypot(a, b) : b == 0 ? 0 : modulo(std::fmod(a, b), b);
}

// Overflow wraps around.
Index apply(Arithmetic function, Index a, Index b) {
  const auto x = static_cast<std::uint64_t>(a), y = static_cast<std::uint64_t>(b);
  switch (function) {
    case kAdd:
      return static_cast<Index>(x + y);
    case kSubtract:
      return static_cast<Index>(x - y);
    case kMultiply:
      return static_cast<Index>(x * y);
    case kDivide:
      if (b == 0) refuse("an integer is divided by zero");
      return b == -1 ? static_cast<Index>(0 - x) : a / b;
    case kMaximum:
      return std::max(a, b);
    case kMinimum:
      return std::min(a, b);
    case kPower:
      return truncated(std::pow(static_cast<double>(a), static_cast<double>(b)));
    case kModulo:
      return b == 0 || b == -1 ? 0 : modulo(a % b, b);
    case kCopySign:
      return static_cast<Index>((a < 0) == (b < 0) ? x : 0 - x);
    case kLcm: {
      const std::uint64_t p = a < 0 ? 0 - x : x, q = b < 0 ? 0 - y : y;
      return p == 0 ? 0 : static_cast<Index>(p / std::gcd(p, q) * q);
    }
    case kBitwiseAnd:
      return a & b;
    case kBitwiseOr:
      return a | b;
    case kBitwiseXor:
      return a ^ b;
    case kHypot:
    case kArctan2:
    case kLdexp:
      break;
  }
  return truncated(std::hypot(static_cast<double>(a), static_cast<double>(b)));
}

void apply_each(Arithmetic function, Index count, const float* a, const float* b, float* out) {
  if (has_kernel(function)) return apply_binary(static_cast<Binary>(function), count, a, b, out);
  if (function == kArctan2 && vendor::arctangents(count, a, b, out)) return;
  if (function == kCopySign)
    return simd::fill_wide(count, out, [=](Index i) { return std::copysign(a[i], b[i]); });
  for (Index i = 0; i < count; ++i) out[i] = apply(function, a[i], b[i]);
}

void apply_each(Arithmetic function, Index count, const Index* a, const Index* b, Index* out) {
  for (Index i = 0; i < count; ++i) out[i] = apply(function, a[i], b[i]);
}

// Bitwise operators need not widen their operands: any bytes will do.
bool apply_to_bytes(Arithmetic function, const ArrayView& a, const ArrayView& b,
                    const ArrayTarget& out) {
  if (function < kBitwiseAnd || a.type() != out.type()) return false;
  const Index width = size_of(out.type());
  const std::optional<Array> copy =
      b.type() == out.type() ? std::nullopt : std::optional(converted(b, out.type()));
  const Strided left = Strided::broadcast(a.shape(), out.shape()),
                right = Strided::broadcast(b.shape(), out.shape());
  for_each_block(out.size(), kBlock, [&](Index first, Index count) {
    std::array<Index, kBlock> other;
    char* const own = bytes_of(out) + first * width;
    left.gather(a.raw(), width, first, count, own);
    right.gather(copy ? copy->raw() : b.raw(), width, first, count, other.data());
    simd::run([=, y = reinterpret_cast<const char*>(other.data()), bytes = count * width] {
      for (Index i = 0; i < bytes; ++i)
        own[i] = static_cast<char>(function == kBitwiseAnd  ? own[i] & y[i]
                                   : function == kBitwiseOr ? own[i] | y[i]
                                                            : own[i] ^ y[i]);
    });
  });
  return true;
}

void combine(Arithmetic function, const ArrayView& a, const ArrayView& b, const ArrayTarget& out) {
  if (apply_to_bytes(function, a, b, out)) return;
  with_element(out.type(), [&](auto zero) {
    using T = decltype(zero);
    for_each_pair<T>(a, b, out, [&](Index count, const T* x, const T* y, T* result) {
      apply_each(function, count, x, y, result);
    });
  });
}

void apply_with_scalar(Arithmetic function, Index count, const float* in, float scalar,
                       bool scalar_first, float* out) {
  if (has_kernel(function))
    return apply_scalar(static_cast<Binary>(function), count, in, scalar, scalar_first, out);
  std::array<float, kBlock> repeated;
  std::fill_n(repeated.begin(), count, scalar);
  apply_each(function, count, scalar_first ? repeated.data() : in,
             scalar_first ? in : repeated.data(), out);
}

DType result_of(Arithmetic function, DType type, bool numpy) {
  if (function >= kLcm && is_float(type))
    refuse(std::string("dtype ") + name_of(type) + " is not supported, expected integers");
  const bool gives_floats =
      (numpy && function == kDivide) || function == kArctan2 || function == kLdexp;
  return gives_floats && !is_float(type) ? DType::kFloat32 : type;
}

std::optional<micro::Instruction> instruction_for(Arithmetic function, float scalar,
                                                  std::size_t operand) {
  if (function > kDivide) return std::nullopt;
  return micro::Instruction{static_cast<micro::Instruction::Code>(function), scalar, operand};
}

class BinaryOperator final : public Operator {
 public:
  BinaryOperator(Attributes& /*attributes*/, Arithmetic function, Pairing pairing)
      : function_(function), pairing_(pairing) {}

  std::size_t input_count() const override { return 2; }
  bool completes() const override { return pairing_ == Pairing::kSameShape; }
  bool differentiable() const override { return has_kernel(function_); }
  Role role() const override {
    return function_ == kAdd ? Role(role::Sum{!completes()}) : role::Elementwise{!completes()};
  }

  BlockFunction block_function() const override {
    return [function = function_](Index count, const float* const* in, float* out) {
      apply_each(function, count, in[0], in[1], out);
    };
  }

  std::optional<micro::Instruction> instruction() const override {
    return instruction_for(function_, 0, 1);
  }

  DTypes infer_types(const DTypes& inputs) const override {
    if (pairing_ != Pairing::kNumpy) return {common_type(inputs)};
    return {result_of(function_, promoted(inputs[0], inputs[1]), true)};
  }

  Shapes infer_shapes(Shapes& inputs) const override {
    if (completes()) complete("rhs", inputs[1], inputs[0]);
    return {broadcast_shape(inputs[0], inputs[1])};
  }

  void forward(const Forward& call) const override {
    combine(function_, call.inputs[0], call.inputs[1], call.outputs[0]);
  }

  void backward(const Backward& call) const override {
    if (!differentiable()) return Operator::backward(call);
    binary_backward(static_cast<Binary>(function_), call.grad_outputs[0], call.inputs[0],
                    call.inputs[1], call.grad_inputs[0].floats(), call.grad_inputs[1].floats());
  }

 private:
  Arithmetic function_;
  Pairing pairing_;
};

class ScalarOperator final : public Operator {
 public:
  ScalarOperator(Attributes& attributes, Arithmetic function, bool scalar_first, bool numpy)
      : function_(function), scalar_first_(scalar_first), numpy_(numpy), scalar_(attributes) {}

  bool differentiable() const override { return has_kernel(function_); }
  Role role() const override {
    if (function_ == kMultiply) return role::Scale{scalar_.value()};
    if (function_ == kDivide && !scalar_first_) return role::Scale{1 / scalar_.value()};
    return role::Elementwise();
  }

  BlockFunction block_function() const override {
    return [function = function_, scalar = scalar_.value(), first = scalar_first_](
               Index count, const float* const* in, float* out) {
      apply_with_scalar(function, count, in[0], scalar, first, out);
    };
  }

  std::optional<micro::Instruction> instruction() const override {
    return scalar_first_ ? std::nullopt : instruction_for(function_, scalar_.value(), 0);
  }

  DTypes infer_types(const DTypes& inputs) const override {
    const bool true_divide = numpy_ && function_ == kDivide && !is_float(inputs[0]);
    return {result_of(function_, true_divide ? DType::kFloat32 : scalar_.result_with(inputs[0]),
                      numpy_)};
  }

  void forward(const Forward& call) const override {
    const ArrayView &data = call.inputs[0], scalar = scalar_.beside(call.outputs[0].type());
    combine(function_, scalar_first_ ? scalar : data, scalar_first_ ? data : scalar,
            call.outputs[0]);
  }

  void backward(const Backward& call) const override {
    if (!differentiable()) return Operator::backward(call);
    const auto function = static_cast<Binary>(function_);
    const Input &grad = call.grad_outputs[0], scalar = scalar_.beside(DType::kFloat32).floats();
    const Output result = call.grad_inputs[0].floats();
    if (scalar_first_) {
      binary_backward(function, grad, scalar, call.inputs[0], std::nullopt, result);
    } else {
      binary_backward(function, grad, call.inputs[0], scalar, result, std::nullopt);
    }
  }

 private:
  Arithmetic function_;
  bool scalar_first_;
  bool numpy_;
  Scalar scalar_;
};

class AddOperator final : public Differentiable {
 public:
  explicit AddOperator(Attributes& attributes) : count_(attributes.input_count()) {}

  std::size_t input_count() const override { return count_; }
  bool completes() const override { return true; }
  Role role() const override { return count_ == 2 ? Role(role::Sum()) : role::Elementwise(); }

  BlockFunction block_function() const override {
    return [terms = count_](Index count, const float* const* in, float* out) {
      add_terms(terms, 0, count, in, out);
    };
  }

  Shapes infer_shapes(Shapes& inputs) const override {
    for (Shape& term : inputs) complete("a term", term, inputs[0]);
    return {inputs[0]};
  }

  void forward(const Forward& call) const override {
    std::vector<Input> terms;
    terms.reserve(count_);
    for (const ArrayView& term : call.inputs) terms.push_back(term.floats());
    add_n(terms, call.outputs[0]);
  }

  void backward(const Backward& call) const override {
    for (const ArrayTarget& grad : call.grad_inputs) convert(call.grad_outputs[0], grad);
  }

 private:
  std::size_t count_;
};

}  // namespace

void add_arithmetic(Catalogue& catalogue) {
  struct Row {
    Arithmetic function;
    const char* same_shape;
    Catalogue::Names broadcast;
    std::string scalar;
    std::string numpy;
    bool ordered;
  };
  for (const Row& row : {
           Row{kAdd, "elemwise_add", {"broadcast_add", "broadcast_plus"}, "plus", "add", false},
           Row{kSubtract,
               "elemwise_sub",
               {"broadcast_sub", "broadcast_minus"},
               "minus",
               "subtract",
               true},
           Row{kMultiply, "elemwise_mul", "broadcast_mul", "mul", "multiply", false},
           Row{kDivide, "elemwise_div", "broadcast_div", "div", "true_divide", true},
           Row{kMaximum, "_maximum", "broadcast_maximum", "maximum", "maximum", false},
           Row{kMinimum, "_minimum", "broadcast_minimum", "minimum", "minimum", false},
           Row{kPower, "_power", "broadcast_power", "power", "power", true},
           Row{kModulo, "_mod", "broadcast_mod", "mod", "mod", true},
           Row{kHypot, "_hypot", "broadcast_hypot", "hypot", "hypot", false},
       }) {
    const Arithmetic f = row.function;
    catalogue.add<BinaryOperator>(row.same_shape, f, Pairing::kSameShape);
    catalogue.add<BinaryOperator>(row.broadcast, f, Pairing::kBroadcast);
    catalogue.add<BinaryOperator>({"_npi_" + row.numpy}, f, Pairing::kNumpy);
    catalogue.add<ScalarOperator>({"_" + row.scalar + "_scalar"}, f, false, false);
    catalogue.add<ScalarOperator>({"_npi_" + row.numpy + "_scalar"}, f, false, true);
    if (!row.ordered) continue;
    catalogue.add<ScalarOperator>({"_r" + row.scalar + "_scalar"}, f, true, false);
    catalogue.add<ScalarOperator>({"_npi_r" + row.numpy + "_scalar"}, f, true, true);
  }
  for (const auto& [name, f] :
       std::initializer_list<std::pair<std::string, Arithmetic>>{{"arctan2", kArctan2},
                                                                 {"copysign", kCopySign},
                                                                 {"ldexp", kLdexp},
                                                                 {"lcm", kLcm},
                                                                 {"bitwise_and", kBitwiseAnd},
                                                                 {"bitwise_or", kBitwiseOr},
                                                                 {"bitwise_xor", kBitwiseXor}}) {
    catalogue.add<BinaryOperator>({"_npi_" + name}, f, Pairing::kNumpy);
    catalogue.add<ScalarOperator>({"_npi_" + name + "_scalar"}, f, false, true);
    if (f < kLcm) catalogue.add<ScalarOperator>({"_npi_r" + name + "_scalar"}, f, true, true);
  }
  catalogue.add<AddOperator>({"add_n", "ElementWiseSum"});
}

}  // namespace mxnet::core
