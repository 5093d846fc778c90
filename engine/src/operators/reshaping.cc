// Operators that only change the shape.
#include <algorithm>

#include "kernels/common/strided.h"
#include "operators/catalogue.h"

namespace mxnet::core {
namespace {

class Reshaping : public TypeKeeping {
 public:
  Role role() const override { return role::Reshape(); }
  bool reads(std::size_t input) const override { return input == 0; }
  bool differentiable() const override { return input_count() == 1; }
  void forward(const Forward& call) const override { convert(call.inputs[0], call.outputs[0]); }

  void backward(const Backward& call) const override {
    differentiable() ? convert(call.grad_outputs[0], call.grad_inputs[0])
                     : Operator::backward(call);
  }
};

// The special values in a target shape, apart from -1, which infers an extent.
struct SpecialExtents {
  std::optional<Index> keep;   ///< Copies one axis.
  std::optional<Index> rest;   ///< Copies all remaining axes.
  std::optional<Index> merge;  ///< Merges two axes.
  std::optional<Index> split;  ///< Splits one axis into the next two numbers.
  std::optional<Index> skip;   ///< Drops an axis of extent 1.
};

// Empty if the numbers do not fit the data.
std::optional<Shape> decode(const SpecialExtents& codes, const Shape& numbers, const Shape& data) {
  Shape out;
  std::size_t axis = 0;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const Index code = numbers[i];
    const bool takes_one = code == codes.keep || code == codes.split || code == codes.skip;
    const std::size_t needed = code == codes.merge ? 2 : takes_one ? 1 : 0;
    if (needed > 0 && axis + needed > data.size()) return std::nullopt;
    if (code == codes.rest) {
      while (axis < data.size()) out.push_back(data[axis++]);
    } else if (code == codes.merge) {
      out.push_back(data[axis] * data[axis + 1]);
    } else if (code == codes.split) {
      if (i + 2 >= numbers.size()) return std::nullopt;
      Index first = numbers[++i];
      Index second = numbers[++i];
      if (first == -1 && second > 0) first = data[axis] / second;
      if (second == -1 && first > 0) second = data[axis] / first;
      if (first < 0 || first * second != data[axis]) return std::nullopt;
      out.insert(out.end(), {first, second});
    } else if (code != codes.skip) {
      out.push_back(code == codes.keep ? data[axis] : code);
    }
    if (code != codes.rest) axis += std::max<std::size_t>(needed, 1);
  }
  const auto open = std::find(out.begin(), out.end(), -1);
  if (open != out.end()) *open = 1;
  if (!is_known(out)) return std::nullopt;
  if (open != out.end()) *open = element_count(data) / std::max<Index>(1, element_count(out));
  return element_count(out) == element_count(data) ? std::optional(out) : std::nullopt;
}

class ReshapeOperator final : public Reshaping {
 public:
  explicit ReshapeOperator(Attributes& attributes)
      : codes_{0, -2, -3, -4, {}},
        numbers_(attributes.integers("shape").value_or(Shape())),
        reverse_(attributes.boolean("reverse").value_or(false)) {
    // The attributes of MXNet 0.7, where 0 infers an extent.
    Shape target = attributes.integers("target_shape").value_or(Shape());
    const bool keeps_first = attributes.boolean("keep_highest").value_or(false);
    if (!numbers_.empty()) return;
    if (target.empty()) refuse("the attribute shape is required");
    std::replace(target.begin(), target.end(), 0, -1);
    if (keeps_first) target[0] = 0;
    numbers_ = target;
    reverse_ = false;
  }

  ReshapeOperator(Attributes& attributes, const SpecialExtents& codes)
      : codes_(codes),
        numbers_(required("newshape", attributes.integers("newshape"))),
        reverse_(attributes.boolean("reverse").value_or(false)) {
    attributes.choice("order", {"C"});
  }

  Shapes infer_shapes(Shapes& inputs) const override {
    const auto ordered = [&](Shape shape) {
      if (reverse_) std::reverse(shape.begin(), shape.end());
      return shape;
    };
    const auto out = decode(codes_, ordered(numbers_), ordered(inputs[0]));
    if (!out) {
      refuse("cannot reshape " + to_string(inputs[0]) + " by " + printable(to_string(numbers_)));
    }
    return {ordered(*out)};
  }

 private:
  SpecialExtents codes_;
  Shape numbers_;
  bool reverse_;
};

// Not a Reshape to (0, -1), whose -1 would be ambiguous for an empty batch.
class FlattenOperator final : public Reshaping {
 public:
  explicit FlattenOperator(Attributes& /*attributes*/) {}

  Shapes infer_shapes(Shapes& inputs) const override {
    const Shape& data = inputs[0];
    if (data.empty()) refuse("data has no axes");
    return {{data[0], extent_of(data, 1, data.size())}};
  }
};

class ExpandOperator final : public Reshaping {
 public:
  explicit ExpandOperator(Attributes& attributes)
      : axis_(required("axis", attributes.integer("axis"))) {}

  Shapes infer_shapes(Shapes& inputs) const override { return {with_axis(inputs[0], axis_)}; }

 private:
  Index axis_;
};

class SqueezeOperator final : public Reshaping {
 public:
  SqueezeOperator(Attributes& attributes, bool numpy)
      : axes_(attributes.integers("axis")), numpy_(numpy) {}

  Shapes infer_shapes(Shapes& inputs) const override {
    Shape shape = inputs[0];
    for (const Index given : axes_.value_or(Shape())) {
      Index& extent = shape[axis_of(given, shape)];
      if (extent != 1)
        refuse("axis " + std::to_string(given) + " of " + to_string(inputs[0]) + " is not 1");
      extent = kUnknown;
    }
    shape.erase(std::remove(shape.begin(), shape.end(), axes_ ? kUnknown : 1), shape.end());
    return {with_an_axis(shape, numpy_)};
  }

 private:
  std::optional<Shape> axes_;
  bool numpy_;
};

// A range of the first input's axes becomes a range of the second's.
class ReshapeLikeOperator final : public Reshaping {
 public:
  explicit ReshapeLikeOperator(Attributes& attributes)
      : own_{attributes.integer("lhs_begin"), attributes.integer("lhs_end")},
        other_{attributes.integer("rhs_begin"), attributes.integer("rhs_end")} {}

  std::size_t input_count() const override { return 2; }

  Shapes infer_shapes(Shapes& inputs) const override {
    Shape shape = inputs[0];
    const auto [first, last] = range(own_, shape);
    const auto [from, to] = range(other_, inputs[1]);
    shape.insert(shape.erase(first, last), from, to);
    if (element_count(shape) != element_count(inputs[0])) {
      refuse("cannot reshape " + to_string(inputs[0]) + " like " + to_string(inputs[1]));
    }
    return {shape};
  }

 private:
  using Place = Shape::const_iterator;

  static std::pair<Place, Place> range(const Bounds& bounds, const Shape& shape) {
    const auto rank = static_cast<Index>(shape.size());
    const auto place = [&](Index bound) { return bound < 0 ? bound + rank : bound; };
    const Index first = place(bounds[0].value_or(0)), last = place(bounds[1].value_or(rank));
    if (first < 0 || first > last || last > rank)
      refuse("the axes are outside " + to_string(shape));
    return {shape.begin() + first, shape.begin() + last};
  }

  Bounds own_;
  Bounds other_;
};

}  // namespace

void add_reshaping(Catalogue& catalogue) {
  catalogue.add<ReshapeOperator>({"Reshape", "reshape"});
  catalogue.add<ReshapeOperator>("_np_reshape", SpecialExtents());
  catalogue.add<ReshapeOperator>("_npx_reshape", SpecialExtents{-2, -4, -5, -6, -3});
  catalogue.add<FlattenOperator>({"Flatten", "flatten"});
  catalogue.add<ExpandOperator>("expand_dims");
  catalogue.add<SqueezeOperator>("squeeze", false);
  catalogue.add<SqueezeOperator>("_np_squeeze", true);
  catalogue.add<ReshapeLikeOperator>("reshape_like");
}

}  // namespace mxnet::core
