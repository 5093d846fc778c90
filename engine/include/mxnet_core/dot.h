// Matrix products.
#pragma once

#include "mxnet_core/tensor.h"

namespace mxnet::core {

struct DotParam {
  bool transpose_a = false;
  bool transpose_b = false;
  /// batch_dot multiplies the last two axes, for each index of the others. dot sums over the last
  /// axis of `a` and the first of `b`, or the opposite end of a transposed one.
  bool batch = false;
};

MXNET_CORE_API Shape dot_shape(const DotParam& param, const Shape& a, const Shape& b);

MXNET_CORE_API void dot_forward(const DotParam& param, const Input& a, const Input& b,
                                const Output& out);

MXNET_CORE_API void dot_backward(const DotParam& param, const Input& grad_out, const Input& a,
                                 const Input& b, const Output& grad_a, const Output& grad_b);

}  // namespace mxnet::core
