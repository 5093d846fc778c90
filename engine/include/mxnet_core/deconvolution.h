// Transposed convolution in 1 to 3 dimensions, with data (batch, channels, spatial...),
// weight (channels, filters / groups, kernel...) and bias (filters).
#pragma once

#include <optional>

#include "mxnet_core/convolution.h"

namespace mxnet::core {

struct DeconvolutionParam {
  ConvolutionParam convolution;  ///< The convolution that this transposes.
  Shape adj;                     ///< Added to the end of each output axis; less than the stride.
  Shape target_shape;            ///< If given, the output's spatial shape, which sets pad and adj.
};

MXNET_CORE_API Shape deconvolution_weight_shape(const DeconvolutionParam& param, const Shape& data,
                                                Index filters, const Shape& kernel);

MXNET_CORE_API Shape deconvolution_output_shape(const DeconvolutionParam& param, const Shape& data,
                                                const Shape& weight);

MXNET_CORE_API void deconvolution_forward(const DeconvolutionParam& param, const Input& data,
                                          const Input& weight, const std::optional<Input>& bias,
                                          const Output& out);

MXNET_CORE_API void deconvolution_backward(const DeconvolutionParam& param, const Input& grad_out,
                                           const Input& data, const Input& weight,
                                           const LayerGradients& grads);

}  // namespace mxnet::core
