// Convolution of each channel with a 3 x 3 kernel of its own. oneDNN's AVX2 code reads the weights
// again for every few outputs, where this holds them in registers for a whole image.
#pragma once

#include "inference/fused.h"

namespace mxnet::core::inference::depthwise {

bool suits(const layers::Convolution& layer, const Fusion& fusion);

/// Its result is in blocks of 8.
Kernel kernel(const layers::Convolution& layer, Fusion fusion);

}  // namespace mxnet::core::inference::depthwise
