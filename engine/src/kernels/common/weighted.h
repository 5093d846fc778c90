// What the layers with a weight and a bias have in common.
#pragma once

#include <optional>

#include "kernels/common/strided.h"
#include "mxnet_core/tensor.h"

namespace mxnet::core {

// `layout` is the output as (outer, channels, inner), with one bias per channel.

/// Sets every element to its channel's bias, or to zero if `bias` is null.
void fill_with_bias(const AxisSplit& layout, const float* bias, float* out);

void add_bias(const AxisSplit& layout, const float* bias, float* out);

void bias_gradient(const AxisSplit& layout, const float* grad_out, float* grad_bias);

void check_forward(const char* op, const Input& data, const Input& weight,
                   const std::optional<Input>& bias, const Output& out, const Shape& out_shape,
                   Index channels);

void check_backward(const char* op, const Input& grad_out, const Input& data, const Input& weight,
                    const LayerGradients& grads, const Shape& out_shape, Index channels);

/// The gradients of a layer with an empty tensor.
void zero_data_and_weight(const LayerGradients& grads);

template <typename T>
T* data_or_null(const std::optional<TensorView<T>>& tensor) {
  return tensor ? tensor->data() : nullptr;
}

}  // namespace mxnet::core
