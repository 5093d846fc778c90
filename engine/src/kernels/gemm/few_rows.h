// FullyConnected for small batches, where reading the weights dominates: they are left unpacked, or
// partly skipped.
#pragma once

#include "kernels/stage/kernel.h"
#include "vendor/layers.h"

namespace mxnet::core::kernels {

/// On row-major weights.
Kernel unpacked(const layers::FullyConnected& layer, const Fusion& fusion);

/// A matrix-vector product that skips zero inputs. For large weights, which must all be finite.
Kernel sparse_gemv(const layers::FullyConnected& layer, const Fusion& fusion);

}  // namespace mxnet::core::kernels
