// Convolution of each channel with a 3 x 3 kernel of its own. oneDNN's AVX2 code reads the weights
// again for every few outputs, where this holds them in registers for a whole image.
#pragma once

#include "fused/kernel.h"

namespace mxnet::core::fused::depthwise {

bool suits(const layers::Convolution& layer, const Fusion& fusion);

/// Its result is in blocks of 8.
Kernel kernel(const layers::Convolution& layer, const Fusion& fusion);

}  // namespace mxnet::core::fused::depthwise
