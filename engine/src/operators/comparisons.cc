// Comparisons, logic and `where`. Only those of mx.np give bool; the others keep the type.
#include <algorithm>
#include <cstring>

#include "mxnet_core/binary.h"
#include "operators/pairs.h"
#include "simd/loops.h"

namespace mxnet::core {
namespace {

enum Relation { kEqual, kNotEqual, kGreater, kGreaterEqual, kLess, kLessEqual, kAnd, kOr, kXor };

template <typename T>
bool holds(Relation relation, T a, T b) {
  switch (relation) {
    case kEqual:
      return a == b;
    case kNotEqual:
      return a != b;
    case kGreater:
      return a > b;
    case kGreaterEqual:
      return a >= b;
    case kLess:
      return a < b;
    case kLessEqual:
      return a <= b;
    case kAnd:
      return a != 0 && b != 0;
    case kOr:
      return a != 0 || b != 0;
    case kXor:
      break;
  }
  return (a != 0) != (b != 0);
}

// out[i] = whether the relation holds between a(i) and b(i), in a vectorized loop.
template <typename A, typename B>
void compare_floats(Relation relation, Index count, A a, B b, float* out) {
  simd::with_count<kXor, kEqual>(relation, [&](auto constant) {
    simd::fill(count, out, [=](Index i) {
      return holds(static_cast<Relation>(decltype(constant)::kIs), a(i), b(i)) ? 1.0F : 0.0F;
    });
  });
}

auto element_of(const float* values) {
  return [=](Index i) { return values[i]; };
}

BlockFunction comparing_with(Relation relation, float scalar) {
  return [=](Index count, const float* const* in, float* out) {
    compare_floats(relation, count, element_of(in[0]), [=](Index /*i*/) { return scalar; }, out);
  };
}

void compare(Relation relation, const ArrayView& a, const ArrayView& b, const ArrayTarget& out) {
  const auto as = [&](auto zero) {
    using T = decltype(zero);
    for_each_pair<T, float>(a, b, out, [&](Index count, const T* x, const T* y, float* result) {
      if constexpr (std::is_same_v<T, float>) {
        compare_floats(relation, count, element_of(x), element_of(y), result);
      } else {
        for (Index i = 0; i < count; ++i) result[i] = holds(relation, x[i], y[i]) ? 1.0F : 0.0F;
      }
    });
  };
  is_float(a.type()) == is_float(b.type()) ? with_element(a.type(), as) : as(double());
}

class Comparison final : public Operator {
 public:
  Comparison(Attributes& /*attributes*/, Relation relation, Pairing pairing)
      : relation_(relation), pairing_(pairing) {}

  std::size_t input_count() const override { return 2; }
  bool completes() const override { return pairing_ == Pairing::kSameShape; }
  Role role() const override { return role::Elementwise{!completes()}; }

  BlockFunction block_function() const override {
    return [relation = relation_](Index count, const float* const* in, float* out) {
      compare_floats(relation, count, element_of(in[0]), element_of(in[1]), out);
    };
  }

  DTypes infer_types(const DTypes& inputs) const override {
    return {pairing_ == Pairing::kNumpy ? DType::kBool : common_type(inputs)};
  }

  Shapes infer_shapes(Shapes& inputs) const override {
    if (completes()) complete("rhs", inputs[1], inputs[0]);
    return {broadcast_shape(inputs[0], inputs[1])};
  }

  void forward(const Forward& call) const override {
    compare(relation_, call.inputs[0], call.inputs[1], call.outputs[0]);
  }

 private:
  Relation relation_;
  Pairing pairing_;
};

class ScalarComparison final : public Operator {
 public:
  ScalarComparison(Attributes& attributes, Relation relation, bool numpy)
      : relation_(relation), numpy_(numpy), scalar_(attributes) {}

  Role role() const override { return role::Elementwise(); }
  BlockFunction block_function() const override {
    return comparing_with(relation_, scalar_.value());
  }

  DTypes infer_types(const DTypes& inputs) const override {
    return {numpy_ ? DType::kBool : scalar_.result_with(inputs[0])};
  }

  void forward(const Forward& call) const override {
    compare(relation_, call.inputs[0], scalar_.beside(call.inputs[0].type()), call.outputs[0]);
  }

 private:
  Relation relation_;
  bool numpy_;
  Scalar scalar_;
};

class NotOperator final : public Operator {
 public:
  NotOperator(Attributes& /*attributes*/, bool numpy) : numpy_(numpy) {}

  Role role() const override { return role::Elementwise(); }
  BlockFunction block_function() const override { return comparing_with(kEqual, 0); }
  DTypes infer_types(const DTypes& in) const override { return {numpy_ ? DType::kBool : in[0]}; }

  void forward(const Forward& call) const override {
    const float zero = 0;
    compare(kEqual, call.inputs[0], {&zero, {}}, call.outputs[0]);
  }

 private:
  bool numpy_;
};

// The inputs are the condition, followed by whichever of x and y is not a scalar.
class WhereOperator final : public Operator {
 public:
  WhereOperator(Attributes& attributes, bool numpy, const char* x, const char* y) : numpy_(numpy) {
    if (x != nullptr) numbers_[0] = attributes.real(x).value_or(0);
    if (y != nullptr) numbers_[1] = attributes.real(y).value_or(0);
  }

  std::size_t input_count() const override {
    return 1 + static_cast<std::size_t>(std::count(numbers_.begin(), numbers_.end(), std::nullopt));
  }

  DTypes infer_types(const DTypes& inputs) const override {
    return {inputs.size() == 1 ? DType::kFloat32 : common_type({inputs.begin() + 1, inputs.end()})};
  }

  Shapes infer_shapes(Shapes& inputs) const override {
    Shape out = inputs.back();
    if (numpy_) {
      for (const Shape& input : inputs) out = broadcast_shape(out, input);
    } else {
      complete("x", inputs[1], out);
      const bool by_row = inputs[0].size() == 1 && !out.empty();
      complete("condition", inputs[0], by_row ? Shape{out[0]} : out);
    }
    return {out};
  }

  BlockFunction block_function() const override {
    if (input_count() != 3) return {};
    return [](Index count, const float* const* in, float* out) {
      simd::fill_wide(count, out, [flags = in[0], x = in[1], y = in[2]](Index i) {
        const float first = x[i], second = y[i];
        return flags[i] != 0 ? first : second;
      });
    };
  }

  Shape operand_shape(const Shapes& inputs, std::size_t input) const override {
    Shape shape = inputs[input];
    if (!numpy_) shape.resize(inputs.back().size(), 1);
    return shape;
  }

  void forward(const Forward& call) const override {
    const ArrayTarget& out = call.outputs[0];
    Shape along = call.inputs[0].shape();
    if (!numpy_) along.resize(out.shape().size(), 1);
    const Array flags = converted(call.inputs[0], DType::kBool);
    const Strided view = Strided::broadcast(along, out.shape());
    const auto choice = [&](std::size_t which, const ArrayView& array) {
      return numbers_[which] ? ArrayView(&*numbers_[which], {}) : array;
    };
    const ArrayView x = choice(0, call.inputs[call.inputs.size() > 1 ? 1 : 0]);
    with_element(out.type(), [&](auto zero) {
      using T = decltype(zero);
      write_as<T>(out, [&](T* all) {
        const auto pick = [&](Index count, const T* a, const T* b, T* result) {
          std::array<char, kBlock> scratch;
          const char* flag = view.read<char>(bytes_of(flags), result - all, count, scratch.data());
          for (Index i = 0; i < count; ++i) result[i] = flag[i] != 0 ? a[i] : b[i];
        };
        for_each_pair<T>(x, choice(1, call.inputs.back()), {all, out.shape()}, pick);
      });
    });
  }

 private:
  bool numpy_;
  std::array<std::optional<double>, 2> numbers_;
};

}  // namespace

void add_comparisons(Catalogue& catalogue) {
  struct Row {
    Relation relation;
    std::string name;
    std::string numpy;
  };
  for (const Row& row :
       {Row{kEqual, "equal", "equal"}, Row{kNotEqual, "not_equal", "not_equal"},
        Row{kGreater, "greater", "greater"}, Row{kGreaterEqual, "greater_equal", "greater_equal"},
        Row{kLess, "lesser", "less"}, Row{kLessEqual, "lesser_equal", "less_equal"},
        Row{kAnd, "logical_and", ""}, Row{kOr, "logical_or", ""}, Row{kXor, "logical_xor", ""}}) {
    catalogue.add<Comparison>({"_" + row.name}, row.relation, Pairing::kSameShape);
    catalogue.add<Comparison>({"broadcast_" + row.name}, row.relation, Pairing::kBroadcast);
    catalogue.add<ScalarComparison>({"_" + row.name + "_scalar"}, row.relation, false);
    if (row.numpy.empty()) continue;
    catalogue.add<Comparison>({"_npi_" + row.numpy}, row.relation, Pairing::kNumpy);
    catalogue.add<ScalarComparison>({"_npi_" + row.numpy + "_scalar"}, row.relation, true);
  }
  catalogue.add<NotOperator>("logical_not", false);
  catalogue.add<NotOperator>("_npi_logical_not", true);
  catalogue.add<WhereOperator>("where", false, nullptr, nullptr);
  catalogue.add<WhereOperator>("_npi_where", true, nullptr, nullptr);
  catalogue.add<WhereOperator>("_npi_where_lscalar", true, "scalar", nullptr);
  catalogue.add<WhereOperator>("_npi_where_rscalar", true, nullptr, "scalar");
  catalogue.add<WhereOperator>("_npi_where_scalar2", true, "x", "y");
}

}  // namespace mxnet::core
