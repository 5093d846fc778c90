// The base of the operators whose output is a copy of a strided view of the input.
#pragma once

#include "kernels/common/strided.h"
#include "operators/catalogue.h"

namespace mxnet::core {

/// The elements of an array that an output takes, in row-major order.
struct View {
  explicit View(const Shape& data) : extents(data), strides(strides_of(data)) {}

  void narrow(std::size_t axis, Index first, Index count, Index step = 1) {
    if (count > 0) offset += first * strides[axis];
    extents[axis] = count;
    strides[axis] *= count > 1 ? step : 1;
  }

  /// Inserts a broadcast axis (stride 0) before the axis `before`.
  void repeat(std::size_t before, Index count) {
    extents.insert(extents.begin() + static_cast<std::ptrdiff_t>(before), count);
    strides.insert(strides.begin() + static_cast<std::ptrdiff_t>(before), 0);
  }

  void permute(const Shape& order) {
    extents = permuted(order, extents);
    strides = permuted(order, strides);
  }

  void copy(const ArrayView& from, const ArrayTarget& to) const {
    if (to.size() == 0) return;
    const Index width = size_of(from.type());
    Strided(extents, strides)
        .gather_all(bytes_of(from) + offset * width, width, to.size(), to.raw());
  }

  Shape extents;
  Shape strides;
  Index offset = 0;
  /// The output's shape, if it differs from `extents`.
  std::optional<Shape> shape;
};

/// Its output is a view of its first input. Of any other input it needs only the shape.
class ViewOperator : public TypeKeeping {
 public:
  bool reads(std::size_t input) const override { return input == 0; }

  Shapes infer_shapes(Shapes& inputs) const override {
    const View result = view(inputs.front(), inputs.back());
    return {result.shape.value_or(result.extents)};
  }

  void forward(const Forward& call) const override {
    view(call.inputs.front().shape(), call.inputs.back().shape())
        .copy(call.inputs[0], call.outputs[0]);
  }

 private:
  virtual View view(const Shape& data, const Shape& like) const = 0;
};

}  // namespace mxnet::core
