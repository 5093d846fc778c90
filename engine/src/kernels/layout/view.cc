#include "kernels/layout/view.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/elements.h"

namespace mxnet::core {
namespace {

// Cuts an axis in two, of which the second has this extent.
bool split_axis(View& view, std::size_t axis, Index inner) {
  if (view.extents[axis] % inner != 0) return false;
  view.repeat(axis, view.extents[axis] / inner);
  view.strides[axis] = view.strides[axis + 1] * inner;
  view.extents[axis + 1] = inner;
  return true;
}

// The first of the last axes that hold `count` elements, after a cut if it needs one.
std::optional<std::size_t> axes_holding(View& view, Index count) {
  std::size_t axis = view.extents.size();
  for (; count > 1; count /= view.extents[axis]) {
    if (view.extents[axis - 1] <= count) {
      --axis;
    } else if (!split_axis(view, axis - 1, count)) {
      return std::nullopt;
    }
    if (count % view.extents[axis] != 0) return std::nullopt;
  }
  return axis;
}

}  // namespace

void View::copy(const ArrayView& from, const ArrayTarget& to) const {
  if (to.size() == 0) return;
  const Index width = size_of(from.type());
  Strided(extents, strides).gather_all(bytes_of(from) + offset * width, width, to.size(), to.raw());
}

void View::assign(const ArrayView& from, const ArrayTarget& to) const {
  if (from.size() == 0) return;
  const Index width = size_of(from.type());
  Strided(extents, strides).scatter(from.raw(), width, from.size(), bytes_of(to) + offset * width);
}

// Each axis of the view must move along only one of pixels, channels and samples.
std::optional<View> View::from_channels_last(const Shape& image) const {
  const Index channels = image[1], pixels = extent_of(image, 2, image.size());
  const std::array<Index, 3> counts{pixels, channels, image[0]};
  const std::array<Index, 3> before{1, pixels, pixels * channels}, after{channels, 1, before[2]};
  View moved = *this;
  moved.offset = 0;
  std::array<Index, 3> lowest{};
  for (std::size_t i = 0; i < 3; ++i) {
    lowest[i] = offset / before[i] % counts[i];
    moved.offset += lowest[i] * after[i];
  }
  std::array<Index, 3> highest = lowest;
  for (std::size_t axis = moved.extents.size(); axis-- > 0;) {
    const Index size = moved.extents[axis] > 1 ? std::abs(moved.strides[axis]) : 0;
    if (size == 0) continue;
    const std::size_t i = size >= before[2] ? 2 : size >= before[1] ? 1 : 0;
    if (size % before[i] != 0) return std::nullopt;
    if (i < 2 && size * (moved.extents[axis] - 1) >= before[i + 1]) {
      if (before[i + 1] % size != 0 || !split_axis(moved, axis++, before[i + 1] / size))
        return std::nullopt;
    }
    const Index step = moved.strides[axis] / before[i];
    (step < 0 ? lowest : highest)[i] += step * (moved.extents[axis] - 1);
    if (lowest[i] < 0 || highest[i] >= counts[i]) return std::nullopt;
    moved.strides[axis] = step * after[i];
  }
  return moved;
}

std::optional<View> View::to_channels_last(const Shape& image) const {
  const Index pixels = extent_of(image, 2, image.size());
  View turned = *this;
  if (!axes_holding(turned, pixels)) return std::nullopt;
  const auto channels = axes_holding(turned, pixels * image[1]),
             rest = axes_holding(turned, pixels);
  if (!channels || !rest) return std::nullopt;
  for (Shape* list : {&turned.extents, &turned.strides})
    std::rotate(list->data() + *channels, list->data() + *rest, list->data() + list->size());
  return turned;
}

}  // namespace mxnet::core
