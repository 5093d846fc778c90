// FullyConnected where the weights are so many beside the data that they are best left as they lie,
// or not read at all.
#pragma once

#include "kernels/stage/kernel.h"
#include "vendor/layers.h"

namespace mxnet::core::kernels {

/// On row-major weights.
Kernel unpacked(const layers::FullyConnected& layer, const Fusion& fusion);

/// For one row, and many weights that are all finite. It reads only those whose factor is not zero.
Kernel sparse_gemv(const layers::FullyConnected& layer, const Fusion& fusion);

}  // namespace mxnet::core::kernels
