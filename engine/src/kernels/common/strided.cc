#include "kernels/common/strided.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/checks.h"
#include "base/parallel.h"
#include "kernels/common/microkernels.h"
#include "simd/loops.h"

namespace mxnet::core {

constexpr int kMostInterleaved = 4;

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

Shape permutation(const char* op, const Shape& axes, const Shape& data) {
  Shape order;
  for (const Index axis : axes) order.push_back(static_cast<Index>(axis_index(op, axis, data)));
  Shape reversed;
  for (std::size_t axis = data.size(); axis-- > 0;) reversed.push_back(static_cast<Index>(axis));
  if (axes.empty()) return reversed;
  if (!std::is_permutation(order.begin(), order.end(), reversed.begin(), reversed.end())) {
    refuse(op, "axes " + to_string(axes) + " must name each axis of " + to_string(data) + " once");
  }
  return order;
}

Shape permuted(const Shape& order, const Shape& values) {
  Shape result;
  for (const Index axis : order) result.push_back(values[static_cast<std::size_t>(axis)]);
  return result;
}

Shape strides_of(const Shape& shape) {
  Shape strides(shape.size());
  Index stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0; stride *= shape[axis]) strides[axis] = stride;
  return strides;
}

Shape broadcast_strides(const Shape& from, const Shape& to) {
  Shape strides = strides_of(from);
  for (std::size_t axis = 0; axis < from.size(); ++axis) {
    if (from[axis] == 1) strides[axis] = 0;
  }
  strides.insert(strides.begin(), to.size() - from.size(), 0);
  return strides;
}

AxisSplit split_at_axis(const char* op, Index axis, const Shape& shape) {
  const std::size_t index = axis_index(op, axis, shape);
  return {extent_of(shape, 0, index), shape[index], extent_of(shape, index + 1, shape.size())};
}

Lines::Lines(const AxisSplit& view)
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

// Coalesces adjacent axes where the strides allow it, which lengthens the inner loop.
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
  return {to, broadcast_strides(from, to)};
}

Strided::Repeats Strided::repeats() const {
  if (strides_.back() == 0) return {1, extents_.back()};
  const bool repeated = strides_.size() > 1 && strides_.end()[-2] == 0;
  return {extents_.back(), extents_.back() * (repeated ? extents_.end()[-2] : 1)};
}

// Calls `run(elements before it, offset in the tensor, length)` along the last axis.
template <typename Run>
void Strided::for_each_run(Index first, Index count, const Run& run) const {
  const std::size_t last = extents_.size() - 1;
  const Index width = extents_[last];
  const Index height = last > 0 ? extents_[last - 1] : 1;
  const Index down = last > 0 ? strides_[last - 1] : 0;
  Index column = first % width;
  for (Index row = first / width, done = 0; done < count;) {
    Index offset = 0;
    Index rest = row;
    for (std::size_t axis = last; axis-- > 0; rest /= extents_[axis]) {
      offset += rest % extents_[axis] * strides_[axis];
    }
    // The rows of one plane need no more divisions.
    for (const Index end = row - row % height + height; row < end && done < count; ++row) {
      const Index length = std::min(width - column, count - done);
      run(done, offset + column * strides_[last], length);
      done += length;
      offset += down;
      column = 0;
    }
  }
}

template <Index kWidth>
void Strided::gather(const char* tensor, Index first, Index count, char* out) const {
  const Index step = strides_.back();
  for_each_run(first, count, [=](Index done, Index offset, Index length) {
    const char* from = tensor + offset * kWidth;
    char* to = out + done * kWidth;
    if (step == 1) {
      std::memcpy(to, from, static_cast<std::size_t>(length * kWidth));
    } else if (step == 0) {
      std::array<char, kWidth> one;
      std::memcpy(one.data(), from, kWidth);
      for (Index i = 0; i < length; ++i) std::memcpy(to + i * kWidth, one.data(), kWidth);
    } else {
      for (Index i = 0; i < length; ++i) {
        std::memcpy(to + i * kWidth, from + i * step * kWidth, kWidth);
      }
    }
  });
}

void Strided::gather(const void* tensor, Index width, Index first, Index count, void* out) const {
  const auto* from = static_cast<const char*>(tensor);
  auto* to = static_cast<char*>(out);
  if (width == 4) return gather<4>(from, first, count, to);
  width == 8 ? gather<8>(from, first, count, to) : gather<1>(from, first, count, to);
}

// A blocked transpose, for a view whose second-to-last axis has stride 1.
void Strided::transpose_planes(const float* tensor, Index count, float* out) const {
  constexpr Index kHeight = 64, kWidth = 256;
  const Index width = extents_.back(), height = extents_.end()[-2], step = strides_.back();
  const Index down = (height + kHeight - 1) / kHeight, across = (width + kWidth - 1) / kWidth;
  const Index block = items_per_task(std::min(height, kHeight) * std::min(width, kWidth));
  for_each_block(count / (height * width) * down * across, block, [&](Index first, Index some) {
    for (Index i = first; i < first + some; ++i) {
      const Index top = i / across % down * kHeight, left = i % across * kWidth;
      const Index corner = (i / across / down * height + top) * width + left;
      for_each_run(corner, 1, [&](Index /*done*/, Index offset, Index /*one*/) {
        micro::kernels().transpose(std::min(kWidth, width - left), std::min(kHeight, height - top),
                                   tensor + offset, step, out + corner, width);
      });
    }
  });
}

// The same for a short last axis, as in a channel shuffle, where SIMD blocks would be mostly empty.
void Strided::interleave_planes(const float* tensor, Index count, float* out) const {
  const Index width = extents_.back(), step = strides_.back();
  const Strided firsts({extents_.begin(), extents_.end() - 1},
                       {strides_.begin(), strides_.end() - 1});
  for_each_block(count / width, 2 * kBlock, [&](Index first, Index some) {
    simd::with_count<kMostInterleaved, 2>(width, [&](auto constant) {
      firsts.for_each_run(first, some, [&](Index done, Index offset, Index length) {
        constexpr Index kWidth = decltype(constant)::kIs;
        simd::run([=, from = tensor + offset, to = out + (first + done) * kWidth] {
          INDEPENDENT_ITERATIONS for (Index i = 0; i < length; ++i) {
            for (Index j = 0; j < kWidth; ++j) to[i * kWidth + j] = from[j * step + i];
          }
        });
      });
    });
  });
}

void Strided::gather_all(const void* tensor, Index width, Index count, void* out) const {
  if (width == 4 && extents_.size() > 1 && strides_.end()[-2] == 1 && extents_.end()[-2] >= 8) {
    const auto* from = static_cast<const float*>(tensor);
    auto* to = static_cast<float*>(out);
    if (extents_.back() <= kMostInterleaved) return interleave_planes(from, count, to);
    if (strides_.back() > 1) return transpose_planes(from, count, to);
  }
  for_each_block(count, 4 * kBlock, [&](Index first, Index size) {
    gather(tensor, width, first, size, static_cast<char*>(out) + first * width);
  });
}

void Strided::scatter(const void* values, Index width, Index count, void* tensor) const {
  const Index step = strides_.back();
  for_each_run(0, count, [=](Index done, Index offset, Index length) {
    const char* const from = static_cast<const char*>(values) + done * width;
    char* const to = static_cast<char*>(tensor) + offset * width;
    if (step == 1) return void(std::copy_n(from, length * width, to));
    // A copy of a fixed size needs no call.
    for (Index i = 0; i < length; ++i)
      width == 4 ? std::memcpy(to + i * step * 4, from + i * 4, 4)
                 : std::copy_n(from + i * width, width, to + i * step * width);
  });
}

void Strided::scatter_add(const float* values, Index first, Index count, double* sums) const {
  const Index step = strides_.back();
  for_each_run(first, count, [=](Index done, Index offset, Index length) {
    for (Index i = 0; i < length; ++i) sums[offset + i * step] += values[done + i];
  });
}

}  // namespace mxnet::core
