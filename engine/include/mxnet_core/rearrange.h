// Operators that only move elements. A negative axis counts from the end.
#pragma once

#include <vector>

#include "mxnet_core/tensor.h"

namespace mxnet::core {

MXNET_CORE_API Shape concat_shape(Index axis, const std::vector<Shape>& parts);

MXNET_CORE_API void concat_forward(Index axis, const std::vector<Input>& parts, const Output& out);

MXNET_CORE_API void concat_backward(Index axis, const Input& grad_out,
                                    const std::vector<Output>& grad_parts);

/// Axis i of the result is axis `axes[i]` of the data. Empty `axes` reverse the order.
MXNET_CORE_API Shape transpose_shape(const Shape& axes, const Shape& data);

MXNET_CORE_API void transpose_forward(const Shape& axes, const Input& data, const Output& out);

MXNET_CORE_API void transpose_backward(const Shape& axes, const Input& grad_out,
                                       const Output& grad_data);

}  // namespace mxnet::core
