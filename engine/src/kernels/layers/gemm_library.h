#pragma once

#include "vendor/layers.h"

namespace mxnet::core::kernels {

/// Convolution and FullyConnected on GEMM and row-major tensors, for a build without oneDNN.
const layers::Library& gemm_library();

}  // namespace mxnet::core::kernels
