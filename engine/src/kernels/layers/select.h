// The one place that chooses a kernel for Convolution, Deconvolution and FullyConnected.
#pragma once

#include <optional>

#include "kernels/stage/kernel.h"
#include "vendor/layers.h"

namespace mxnet::core::kernels {

/// The fallback for layers that the core's own kernels do not run: oneDNN, or else im2col and GEMM.
const layers::Library& library();

/// Groups with fewer channels gain nothing from bfloat16 or int8.
constexpr Index kLeastGroup = 16;

// For a plan, which packs the weights once.

/// Whether a convolution, or its transpose, has an int8 kernel that is faster than float32's.
bool gains_from_int8(const ConvolutionParam& param, const Shape& weight, bool transposed);

/// `given` is the input's current layout. The kernel may ask for another.
Kernel convolution(const layers::Convolution& layer, const Fusion& fusion, Layout given);

/// The Deconvolution that transposes `layer`. It has no addend.
Kernel deconvolution(const layers::Convolution& layer, const Fusion& fusion, Layout given);

/// An ungrouped or depthwise 1-D or 2-D layer, unless it is left to the library.
std::optional<Kernel> own_convolution(const layers::Convolution& layer, const Fusion& fusion,
                                      Layout given);

Kernel fully_connected(const layers::FullyConnected& layer, const Fusion& fusion,
                       QuantParams given);

/// Converts floats from one Layout::block to another, such as NCHW to NHWC.
Move reorder(const Shape& shape, Index from, Index to);

// For weights that may differ on each call, and so are packed for one run.

Fusion for_one_run(bool transposed_weights = false);

/// The kernel was made `for_one_run`. The weights are row-major, and a null bias is zeros.
void run_once(const Kernel& kernel, const float* data, const float* weights, const float* bias,
              Index filters, float* out);

/// As layers::Library::forward, on the core's kernels or the library, whichever is faster.
void forward(const layers::Convolution& layer, const float* data, const float* weights,
             const float* bias, float* out);
void forward(const layers::FullyConnected& layer, const float* data, const float* weights,
             const float* bias, float* out);

}  // namespace mxnet::core::kernels
