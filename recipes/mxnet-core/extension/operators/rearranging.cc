// Operators that only move elements, or only change the shape.
#include <algorithm>

#include "mxnet_core/rearrange.h"
#include "operator.h"

namespace mxnet::core::extension {
namespace {

class ConcatOperator final : public Operator {
 public:
  explicit ConcatOperator(Attributes& attributes)
      : count_(attributes.input_count()), axis_(attributes.integer("dim").value_or(1)) {}

  int input_count() const override { return count_; }
  Role role() const override { return role::Concat{axis_}; }

  std::vector<Shape> infer_shapes(std::vector<Shape>& inputs) const override {
    for (const Shape& part : inputs) require_known("a part", part);
    return {concat_shape(axis_, inputs)};
  }

  void forward(const Forward& call) override {
    concat_forward(axis_, call.inputs, call.outputs[0]);
  }

  void backward(const Backward& call) override {
    concat_backward(axis_, call.grad_outputs[0], call.grad_inputs);
  }

 private:
  int count_;
  Index axis_;
};

class TransposeOperator final : public Operator {
 public:
  explicit TransposeOperator(Attributes& attributes)
      : axes_(attributes.integers("axes").value_or(Shape())) {}

  std::vector<Shape> infer_shapes(std::vector<Shape>& inputs) const override {
    return {transpose_shape(axes_, inputs[0])};
  }

  void forward(const Forward& call) override {
    transpose_forward(axes_, call.inputs[0], call.outputs[0]);
  }

  void backward(const Backward& call) override {
    transpose_backward(axes_, call.grad_outputs[0], call.grad_inputs[0]);
  }

 private:
  Shape axes_;
};

// MXNet's codes: 0 keeps an axis, -1 takes what is left, -2 keeps all the others, -3 merges two,
// and -4 splits one into the next two values. Empty if they do not fit the data.
std::optional<Shape> decode(const Shape& codes, const Shape& data) {
  Shape out;
  std::size_t axis = 0;
  for (std::size_t i = 0; i < codes.size(); ++i) {
    const Index code = codes[i];
    const std::size_t needed = code == -3 ? 2 : code == 0 || code == -4 ? 1 : 0;
    if (code < -4 || (needed > 0 && axis + needed > data.size())) return std::nullopt;
    if (code == -2) {
      while (axis < data.size()) out.push_back(data[axis++]);
    } else if (code == -3) {
      out.push_back(data[axis] * data[axis + 1]);
      axis += 2;
    } else if (code == -4) {
      if (i + 2 >= codes.size()) return std::nullopt;
      Index first = codes[++i];
      Index second = codes[++i];
      if (first == -1 && second > 0) first = data[axis] / second;
      if (second == -1 && first > 0) second = data[axis] / first;
      if (first < 0 || first * second != data[axis++]) return std::nullopt;
      out.insert(out.end(), {first, second});
    } else {
      out.push_back(code == 0 ? data[axis] : code);
      ++axis;
    }
  }
  if (const auto open = std::find(out.begin(), out.end(), -1); open != out.end()) {
    *open = 1;
    *open = element_count(data) / std::max<Index>(1, element_count(out));
  }
  return element_count(out) == element_count(data) ? std::optional(out) : std::nullopt;
}

class Reshaping : public Operator {
 public:
  Role role() const override { return role::Reshape(); }
  void forward(const Forward& call) override { copy(call.inputs[0], call.outputs[0]); }
  void backward(const Backward& call) override { copy(call.grad_outputs[0], call.grad_inputs[0]); }
};

class ReshapeOperator final : public Reshaping {
 public:
  explicit ReshapeOperator(Attributes& attributes)
      : codes_(required("shape", attributes.integers("shape"))),
        reverse_(attributes.boolean("reverse").value_or(false)) {}

  std::vector<Shape> infer_shapes(std::vector<Shape>& inputs) const override {
    const auto ordered = [&](Shape shape) {
      if (reverse_) std::reverse(shape.begin(), shape.end());
      return shape;
    };
    const auto out = decode(ordered(codes_), ordered(inputs[0]));
    if (!out) {
      throw std::invalid_argument("cannot reshape " + to_string(inputs[0]) + " by " +
                                  to_string(codes_));
    }
    return {ordered(*out)};
  }

 private:
  Shape codes_;
  bool reverse_;
};

// No Reshape to (0, -1), whose -1 could be anything in an empty batch.
class FlattenOperator final : public Reshaping {
 public:
  explicit FlattenOperator(Attributes& /*attributes*/) {}

  std::vector<Shape> infer_shapes(std::vector<Shape>& inputs) const override {
    const Shape& data = inputs[0];
    if (data.empty()) throw std::invalid_argument("data has no axes");
    return {{data[0], element_count({data.begin() + 1, data.end()})}};
  }
};

}  // namespace

void add_rearranging(Catalogue& catalogue) {
  catalogue.add<TransposeOperator>("transpose");
  for (const char* name : {"Concat", "concat"}) catalogue.add<ConcatOperator>(name);
  for (const char* name : {"Reshape", "reshape"}) catalogue.add<ReshapeOperator>(name);
  for (const char* name : {"Flatten", "flatten"}) catalogue.add<FlattenOperator>(name);
}

}  // namespace mxnet::core::extension
