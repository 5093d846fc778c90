// The one place that chooses a kernel for Convolution and FullyConnected.
#pragma once

#include <optional>

#include "kernels/stage/kernel.h"
#include "vendor/layers.h"

namespace mxnet::core::kernels {

/// What runs the layers that our own kernels do not: oneDNN, or else matrix products.
const layers::Library& library();

// For a plan, which packs the weights once.

/// `given` is how the data lies. The kernel may ask for it otherwise.
Kernel convolution(const layers::Convolution& layer, const Fusion& fusion, Layout given);

/// The same, unless the layer is left to the library.
std::optional<Kernel> own_convolution(const layers::Convolution& layer, const Fusion& fusion,
                                      Layout given);

Kernel fully_connected(const layers::FullyConnected& layer, const Fusion& fusion,
                       QuantParams given);

/// Of floats, from one Layout::block to another.
Move reorder(const Shape& shape, Index from, Index to);

// For weights that may differ on each call, and so are packed for one run.

Fusion for_one_run(bool turned = false);

/// The kernel was made `for_one_run`. The weights are row-major, and a null bias is zeros.
void run_once(const Kernel& kernel, const float* data, const float* weights, const float* bias,
              Index filters, float* out);

/// As layers::Library::forward, by whichever is the faster.
void forward(const layers::Convolution& layer, const float* data, const float* weights,
             const float* bias, float* out);
void forward(const layers::FullyConnected& layer, const float* data, const float* weights,
             const float* bias, float* out);

}  // namespace mxnet::core::kernels
