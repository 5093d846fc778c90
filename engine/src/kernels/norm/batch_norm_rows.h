// BatchNorm of a (rows, channels) matrix, such as NHWC data. It must not be empty. The arguments
// are not checked.
#pragma once

#include "kernels/norm/batch_norm.h"

namespace mxnet::core::by_rows {

void moments(const Input& data, const Output& mean, const Output& variance);

/// The activation `clamps`, or is the identity.
void forward(const ChannelMap& map, const Activation& activation, const Input& data,
             const Output& out);

/// As batch_norm_backward. `map` is from the forward pass, to recompute the activation's input.
void backward(const BatchNormParam& param, const ChannelMap& map, const Activation& activation,
              const Input& grad_out, const Input& data, const Input& gamma, const Moments& moments,
              bool of_batch, const NormGradients& grads);

}  // namespace mxnet::core::by_rows
