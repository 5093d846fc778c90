// Convolution with a 3 x 3 kernel by Winograd's F(2 x 2, 3 x 3): 16 products where the direct way
// has 36. Its constants are 1 and 1/2, so unlike larger tiles it is as accurate as the direct way
// (Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks").
#pragma once

#include "fused/kernel.h"

namespace mxnet::core::fused::winograd {

/// Whether it applies, and saves enough to pay for its transforms and its larger weights.
bool suits(const layers::Convolution& layer, const Activation& activation);

/// Its result is in blocks of 8 if the data is, and otherwise has the channels last.
Kernel kernel(const layers::Convolution& layer, const Fusion& fusion, Layout given);

}  // namespace mxnet::core::fused::winograd
