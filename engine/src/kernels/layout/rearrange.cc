#include "mxnet_core/rearrange.h"

#include <algorithm>

#include "base/checks.h"
#include "base/parallel.h"
#include "kernels/common/strided.h"

namespace mxnet::core {
namespace {

// Calls `move(part's memory, offset in the whole, count)` for each contiguous run of each part.
template <typename Part, typename Whole, typename Move>
void for_each_run(Index axis, const std::vector<Part>& parts, const Whole& whole,
                  const Move& move) {
  std::vector<Shape> shapes;
  for (const Part& part : parts) {
    shapes.push_back(part.shape());
    check_disjoint("concat", {{"the whole", whole}}, {{"a part", part}});
  }
  check_shape("concat", "the whole", whole.shape(), concat_shape(axis, shapes));
  const AxisSplit view = split_at_axis("concat", axis, whole.shape());
  Index start = 0;
  for (const Part& part : parts) {
    if (part.size() == 0) continue;
    const Index width = part.size() / view.outer;
    for_each_block(part.size(), 8 * kBlock, [&](Index first, Index count) {
      for (const Index end = first + count; first < end; first += count) {
        count = std::min(width - first % width, end - first);
        move(part.data() + first, first / width * view.extent * view.inner + start + first % width,
             count);
      }
    });
    start += width;
  }
}

}  // namespace

Shape concat_shape(Index axis, const std::vector<Shape>& parts) {
  if (parts.empty()) refuse("concat", "there are no parts");
  const std::size_t index = axis_index("concat", axis, parts[0]);
  Shape whole = parts[0];
  Index extent = 0;
  for (const Shape& part : parts) {
    if (part.size() == whole.size()) whole[index] = part[index];
    check_shape("concat", "a part", part, whole);
    extent += part[index];
  }
  whole[index] = extent;
  return whole;
}

void concat_forward(Index axis, const std::vector<Input>& parts, const Output& out) {
  for_each_run(axis, parts, out, [&](const float* part, Index offset, Index count) {
    std::copy_n(part, count, out.data() + offset);
  });
}

void concat_backward(Index axis, const Input& grad_out, const std::vector<Output>& grad_parts) {
  for_each_run(axis, grad_parts, grad_out, [&](float* part, Index offset, Index count) {
    std::copy_n(grad_out.data() + offset, count, part);
  });
}

Shape transpose_shape(const Shape& axes, const Shape& data) {
  return permuted(permutation("transpose", axes, data), data);
}

void transpose_forward(const Shape& axes, const Input& data, const Output& out) {
  const Shape order = permutation("transpose", axes, data.shape());
  check_shape("transpose", "out", out.shape(), permuted(order, data.shape()));
  check_disjoint("transpose", {{"out", out}}, {{"data", data}});
  const Strided view(out.shape(), permuted(order, strides_of(data.shape())));
  view.gather_all(data.data(), sizeof(float), out.size(), out.data());
}

void transpose_backward(const Shape& axes, const Input& grad_out, const Output& grad_data) {
  const Shape order = permutation("transpose", axes, grad_data.shape());
  Shape inverse(order.size());
  for (std::size_t i = 0; i < order.size(); ++i) {
    inverse[static_cast<std::size_t>(order[i])] = static_cast<Index>(i);
  }
  transpose_forward(inverse, grad_out, grad_data);
}

}  // namespace mxnet::core
