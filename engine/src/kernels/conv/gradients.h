// The backward pass of a convolution, on NHWC activations and unpacked weights.
#pragma once

#include "kernels/conv/conv.h"

namespace mxnet::core::kernels {

// For an ungrouped layer.

void weight_gradient(const Geometry& layer, const float* grad_out, const float* data,
                     float* grad_weights);

/// Handles any window. With stride 1, running the layer that `input_gradient_layer` returns is
/// faster.
void data_gradient(const Geometry& layer, const float* grad_out, const float* weights,
                   float* grad_data);

/// The input gradient as a forward convolution of the output gradient, if there is one. It uses the
/// same weights, transposed and flipped as Fusion::transposed_weights describes.
std::optional<layers::Convolution> input_gradient_layer(const layers::Convolution& layer);

/// Computes the input and weight gradients together.
void depthwise_gradients(const Geometry& layer, const float* grad_out, const float* data,
                         const float* weights, float* grad_data, float* grad_weights);

}  // namespace mxnet::core::kernels
