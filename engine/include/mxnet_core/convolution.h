// Convolution in 1 to 3 dimensions, with data (batch, channels, spatial...),
// weight (filters, channels / groups, kernel...) and bias (filters).
#pragma once

#include <optional>

#include "mxnet_core/tensor.h"

namespace mxnet::core {

/// Each list has one value for each spatial axis, or is empty for the default.
struct ConvolutionParam {
  Shape stride;  ///< Default 1.
  Shape dilate;  ///< Default 1, which leaves no gaps.
  Shape pad;     ///< Zeros on both sides. Default 0.
  Index groups = 1;
};

MXNET_CORE_API Shape convolution_weight_shape(const ConvolutionParam& param, const Shape& data,
                                              Index filters, const Shape& kernel);

MXNET_CORE_API Shape convolution_output_shape(const ConvolutionParam& param, const Shape& data,
                                              const Shape& weight);

MXNET_CORE_API void convolution_forward(const ConvolutionParam& param, const Input& data,
                                        const Input& weight, const std::optional<Input>& bias,
                                        const Output& out);

MXNET_CORE_API void convolution_backward(const ConvolutionParam& param, const Input& grad_out,
                                         const Input& data, const Input& weight,
                                         const LayerGradients& grads);

}  // namespace mxnet::core
