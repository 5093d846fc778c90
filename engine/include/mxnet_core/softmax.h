// softmax and log_softmax along one axis. They may run in place.
#pragma once

#include <cstdint>
#include <optional>

#include "mxnet_core/tensor.h"

namespace mxnet::core {

struct SoftmaxParam {
  Index axis = -1;
  double temperature = 1;
  bool log = false;
};

/// How many leading elements of each row take part. The others come out as zero.
using Lengths = std::optional<TensorView<const std::int32_t>>;

/// The shape of the data without the axis, or (1) if no other is left.
MXNET_CORE_API Shape softmax_length_shape(const SoftmaxParam& param, const Shape& data);

MXNET_CORE_API void softmax_forward(const SoftmaxParam& param, const Input& data,
                                    const Lengths& lengths, const Output& out);

MXNET_CORE_API void softmax_backward(const SoftmaxParam& param, const Input& grad_out,
                                     const Input& out, const Lengths& lengths,
                                     const Output& grad_data);

}  // namespace mxnet::core
