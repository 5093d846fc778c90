// The backward pass of a convolution, on values with the channels last and row-major weights.
#pragma once

#include "kernels/conv/conv.h"

namespace mxnet::core::kernels {

// For a layer of one group.

void weight_gradient(const Geometry& layer, const float* grad_out, const float* data,
                     float* grad_weights);

/// It serves any window. Without a stride, the layer that `turned` gives is faster.
void data_gradient(const Geometry& layer, const float* grad_out, const float* weights,
                   float* grad_data);

/// The convolution from the result's gradient to the data's, if there is one. It has the same
/// weights, as Fusion::turned reads them.
std::optional<layers::Convolution> turned(const layers::Convolution& layer);

/// For a layer that has a group for each channel.
void depthwise_gradients(const Geometry& layer, const float* grad_out, const float* data,
                         const float* weights, float* grad_data, float* grad_weights);

}  // namespace mxnet::core::kernels
