#pragma once

#include <optional>

#include "kernels/common/strided.h"
#include "mxnet_core/array.h"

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

  void copy(const ArrayView& from, const ArrayTarget& to) const;
  /// The inverse: writes the elements of `from` to those of `to` that the view addresses.
  void assign(const ArrayView& from, const ArrayTarget& to) const;

  /// The same view of an image of this shape that is held with its channels last, if strides can
  /// describe that.
  std::optional<View> from_channels_last(const Shape& image) const;

  /// The view in the order that gives an image of this shape with its channels last.
  std::optional<View> to_channels_last(const Shape& image) const;

  Shape extents;
  Shape strides;
  Index offset = 0;
  /// The output's shape, if it differs from `extents`.
  std::optional<Shape> shape;
};

}  // namespace mxnet::core
