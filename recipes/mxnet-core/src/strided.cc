#include "strided.h"

#include <algorithm>

#include "checks.h"

namespace mxnet::core {

std::size_t axis_index(const char* op, Index axis, const Shape& shape) {
  const auto rank = static_cast<Index>(shape.size());
  if (axis < -rank || axis >= rank) {
    refuse(op, "axis " + std::to_string(axis) + " does not fit data of shape " + to_string(shape));
  }
  return static_cast<std::size_t>(axis < 0 ? axis + rank : axis);
}

Index extent_of(const Shape& shape, std::size_t first, std::size_t last) {
  Index product = 1;
  for (std::size_t axis = first; axis < last; ++axis) product *= shape[axis];
  return product;
}

Shape strides_of(const Shape& shape) {
  Shape strides(shape.size());
  Index stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0; stride *= shape[axis]) strides[axis] = stride;
  return strides;
}

Around around(const char* op, Index axis, const Shape& shape) {
  const std::size_t index = axis_index(op, axis, shape);
  return {extent_of(shape, 0, index), shape[index], extent_of(shape, index + 1, shape.size())};
}

Lines::Lines(const Around& view)
    : view_(view), copy_(static_cast<std::size_t>(view.inner == 1 ? 0 : view.extent)) {}

const float* Lines::read(const float* tensor, Index line) {
  if (view_.inner == 1) return tensor + line * view_.extent;
  const float* start = tensor + view_.line(line);
  for (Index i = 0; i < view_.extent; ++i) copy_.data()[i] = start[i * view_.inner];
  return copy_.data();
}

float* Lines::target(float* tensor, Index line) {
  return view_.inner == 1 ? tensor + line * view_.extent : copy_.data();
}

void Lines::store(float* tensor, Index line) const {
  if (view_.inner == 1) return;
  float* start = tensor + view_.line(line);
  for (Index i = 0; i < view_.extent; ++i) start[i * view_.inner] = copy_.data()[i];
}

// Neighbouring axes that step as one are merged, which makes the runs long.
Strided::Strided(const Shape& extents, const Shape& strides) {
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    if (extents[axis] == 1) continue;
    if (!extents_.empty() && strides_.back() == strides[axis] * extents[axis]) {
      extents_.back() *= extents[axis];
      strides_.back() = strides[axis];
    } else {
      extents_.push_back(extents[axis]);
      strides_.push_back(strides[axis]);
    }
  }
  if (extents_.empty()) extents_ = strides_ = {1};
}

Strided Strided::broadcast(const Shape& from, const Shape& to) {
  Shape strides = strides_of(from);
  for (std::size_t axis = 0; axis < from.size(); ++axis) {
    if (from[axis] == 1) strides[axis] = 0;
  }
  strides.insert(strides.begin(), to.size() - from.size(), 0);
  return {to, strides};
}

// Calls `run(elements before it, offset in the tensor, length)` along the last axis.
template <typename Run>
void Strided::for_each_run(Index first, Index count, const Run& run) const {
  const Index width = extents_.back();
  Index column = first % width;
  for (Index row = first / width, done = 0; done < count; ++row, column = 0) {
    Index offset = column * strides_.back();
    Index rest = row;
    for (std::size_t axis = extents_.size() - 1; axis-- > 0; rest /= extents_[axis]) {
      offset += rest % extents_[axis] * strides_[axis];
    }
    const Index length = std::min(width - column, count - done);
    run(done, offset, length);
    done += length;
  }
}

void Strided::gather(const float* tensor, Index first, Index count, float* out) const {
  const Index step = strides_.back();
  for_each_run(first, count, [=](Index done, Index offset, Index length) {
    if (step == 1) {
      std::copy_n(tensor + offset, length, out + done);
    } else if (step == 0) {
      std::fill_n(out + done, length, float{tensor[offset]});
    } else {
      for (Index i = 0; i < length; ++i) out[done + i] = tensor[offset + i * step];
    }
  });
}

const float* Strided::read(const float* tensor, Index first, Index count, float* scratch) const {
  if (dense()) return tensor + first;
  gather(tensor, first, count, scratch);
  return scratch;
}

void Strided::scatter_add(const float* values, Index first, Index count, double* sums) const {
  const Index step = strides_.back();
  for_each_run(first, count, [=](Index done, Index offset, Index length) {
    for (Index i = 0; i < length; ++i) sums[offset + i * step] += values[done + i];
  });
}

}  // namespace mxnet::core
