// out = data * transpose(weight) + bias, with weight (units, features) and bias (units).
#pragma once

#include <optional>

#include "mxnet_core/tensor.h"

namespace mxnet::core {

struct FullyConnectedParam {
  /// Whether the features are all axes of the data but the first, or only the last.
  bool flatten = true;
};

MXNET_CORE_API Shape fully_connected_weight_shape(const FullyConnectedParam& param,
                                                  const Shape& data, Index units);

MXNET_CORE_API Shape fully_connected_output_shape(const FullyConnectedParam& param,
                                                  const Shape& data, const Shape& weight);

MXNET_CORE_API void fully_connected_forward(const FullyConnectedParam& param, const Input& data,
                                            const Input& weight, const std::optional<Input>& bias,
                                            const Output& out);

MXNET_CORE_API void fully_connected_backward(const FullyConnectedParam& param,
                                             const Input& grad_out, const Input& data,
                                             const Input& weight, const LayerGradients& grads);

}  // namespace mxnet::core
