// Our own kernels on weights that may differ on each call, and so are packed for one run.
#pragma once

#include "fused/kernel.h"

namespace mxnet::core::fused {

Fusion for_one_run(bool turned = false);

/// The kernel was made `for_one_run`. The weights are row-major, and a null bias is zeros.
void run_once(const Kernel& kernel, const float* data, const float* weights, const float* bias,
              Index filters, float* out);

/// As layers::forward, by whichever is the faster.
void forward(const layers::Convolution& layer, const float* data, const float* weights,
             const float* bias, float* out);
void forward(const layers::FullyConnected& layer, const float* data, const float* weights,
             const float* bias, float* out);

}  // namespace mxnet::core::fused
