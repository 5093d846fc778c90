// Arithmetic on two tensors, which are broadcast by NumPy's rules.
#pragma once

#include <optional>
#include <vector>

#include "mxnet_core/tensor.h"

namespace mxnet::core {

/// kPrelu is `a` above zero, and `a * b` elsewhere.
enum class Binary { kAdd, kSubtract, kMultiply, kDivide, kMaximum, kMinimum, kPower, kPrelu };

MXNET_CORE_API Shape broadcast_shape(const Shape& a, const Shape& b);

/// May run in place on an input that is not broadcast.
MXNET_CORE_API void binary_forward(Binary function, const Input& a, const Input& b,
                                   const Output& out);

/// A gradient that is left empty is not computed.
MXNET_CORE_API void binary_backward(Binary function, const Input& grad_out, const Input& a,
                                    const Input& b, const std::optional<Output>& grad_a,
                                    const std::optional<Output>& grad_b);

/// The sum of tensors of one shape. The output may be one of them.
MXNET_CORE_API void add_n(const std::vector<Input>& terms, const Output& out);

}  // namespace mxnet::core
