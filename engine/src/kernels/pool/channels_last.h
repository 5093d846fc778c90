// NHWC pooling. Other layouts are converted to this, or use micro::Plane.
#pragma once

#include <optional>

#include "kernels/stage/stage.h"
#include "mxnet_core/pooling.h"

namespace mxnet::core::kernels {

/// The part of this output's window that is inside the input.
inline Range inside(const micro::WindowAxis& axis, Index output) {
  const Index start = output * axis.stride - axis.pad;
  return {std::clamp<Index>(start, 0, axis.in), std::clamp<Index>(start + axis.kernel, 0, axis.in)};
}

/// What a window's sum is divided by, for one axis. An empty window has the sum 0 whatever this is.
inline Index divisor(const PoolingParam& param, const micro::WindowAxis& axis, Index output) {
  if (param.type != PoolingParam::kAverage) return 1;
  const Index padded = std::min(axis.kernel, axis.in + 2 * axis.pad - output * axis.stride);
  return std::max<Index>(1, param.count_include_pad ? padded : inside(axis, output).size());
}

struct PoolingShape {
  micro::WindowAxis down;
  micro::WindowAxis across;
  Index channels;
};

/// Pools these output rows on one thread. `rows` and `data_first` are as in Part. Lp pooling is
/// treated as a plain sum.
void pool_rows(const PoolingParam& param, const PoolingShape& shape, Range rows, Index data_first,
               micro::Source data, micro::Target out);

/// Pooling in a plan, for max, sum and average. It is a stage, unless it takes two passes.
std::optional<Kernel> pooling(const PoolingParam& param, const Shape& data, const Shape& out,
                              QuantParams from, QuantParams to);

}  // namespace mxnet::core::kernels
