// Axis helpers and strided views for row-major tensors.
#pragma once

#include <vector>

#include "mxnet_core/tensor.h"

namespace mxnet::core {

/// `axis` as an index into `shape`. A negative one counts from the end.
std::size_t axis_index(const char* op, Index axis, const Shape& shape);

/// The product of the extents in [first, last).
Index extent_of(const Shape& shape, std::size_t first, std::size_t last);

/// Validates `axes` as a permutation and resolves negative axes. Empty `axes` reverse the order.
Shape permutation(const char* op, const Shape& axes, const Shape& data);

Shape permuted(const Shape& order, const Shape& values);

Shape strides_of(const Shape& shape);

/// The strides that broadcast the shape `from` to the shape `to`.
Shape broadcast_strides(const Shape& from, const Shape& to);

/// A tensor seen as (outer, extent, inner).
struct AxisSplit {
  Index outer;
  Index extent;
  Index inner;

  /// Where line i along the middle axis starts. Its elements are `inner` apart.
  Index line(Index i) const { return i / inner * extent * inner + i % inner; }
  Index lines() const { return outer * inner; }
};

AxisSplit split_at_axis(const char* op, Index axis, const Shape& shape);

/// Gives contiguous access to each 1-D slice along an axis, copying only if the slice is strided.
class Lines {
 public:
  explicit Lines(const AxisSplit& view);

  const float* read(const float* tensor, Index line);
  /// A buffer for the line's results. Call `store` afterwards.
  float* target(float* tensor, Index line);
  void store(float* tensor, Index line) const;

 private:
  AxisSplit view_;
  std::vector<float> copy_;
};

/// A broadcast, sliced or transposed view. Its elements are numbered in row-major order.
class Strided {
 public:
  Strided(const Shape& extents, const Shape& strides);

  /// Broadcasts the shape `from` to the shape `to`.
  static Strided broadcast(const Shape& from, const Shape& to);

  /// Whether the view is contiguous.
  bool dense() const { return extents_.size() == 1 && strides_[0] == 1; }

  /// In each run of `length` elements, the first `period` repeat. The two are equal if none do.
  struct Repeats {
    Index period;
    Index length;
  };
  Repeats repeats() const;

  /// Copies the elements [first, first + count), each of `width` bytes: 1, 4 or 8.
  void gather(const void* tensor, Index width, Index first, Index count, void* out) const;

  /// All `count` elements, on all threads.
  void gather_all(const void* tensor, Index width, Index count, void* out) const;

  /// Elements [first, first + count), in place if the view is dense, and otherwise in `scratch`.
  template <typename T>
  const T* read(const T* tensor, Index first, Index count, T* scratch) const {
    if (dense()) return tensor + first;
    gather(tensor, sizeof(T), first, count, scratch);
    return scratch;
  }

  /// The inverse of `gather_all`, on one thread.
  void scatter(const void* values, Index width, Index count, void* tensor) const;

  /// Adds each value to `sums`, at its element's offset in the underlying tensor.
  void scatter_add(const float* values, Index first, Index count, double* sums) const;

 private:
  template <typename Run>
  void for_each_run(Index first, Index count, const Run& run) const;

  template <Index kWidth>
  void gather(const char* tensor, Index first, Index count, char* out) const;

  void transpose_planes(const float* tensor, Index count, float* out) const;
  void interleave_planes(const float* tensor, Index count, float* out) const;

  Shape extents_;
  Shape strides_;
};

}  // namespace mxnet::core
