// BatchNorm of a matrix with a column for each channel. Nothing is checked, or empty.
#pragma once

#include "kernels/norm/batch_norm.h"

namespace mxnet::core::by_rows {

/// Whether these kernels can apply the activation after the norm.
constexpr bool can_fuse(const Activation& activation) {
  return activation.kind == Activation::kIdentity || activation.kind == Activation::kRelu ||
         (activation.kind == Activation::kClip && activation.alpha <= activation.beta);
}

void moments(const Input& data, const Output& mean, const Output& variance);

void forward(const ChannelMap& map, const Activation& activation, const Input& data,
             const Output& out);

/// As batch_norm_backward. `map` is the forward pass's, and tells what the activation let through.
void backward(const BatchNormParam& param, const ChannelMap& map, const Activation& activation,
              const Input& grad_out, const Input& data, const Input& gamma, const Moments& moments,
              bool of_batch, const NormGradients& grads);

}  // namespace mxnet::core::by_rows
