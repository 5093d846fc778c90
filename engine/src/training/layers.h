// Operators on our own kernels, each made for one set of shapes and one number of threads.
#pragma once

#include "operators/catalogue.h"
#include "vendor/layers.h"

namespace mxnet::core::training {

/// On images with the channels last. Null if our kernels do not take the layer.
OperatorPointer convolution(const layers::Convolution& layer);

OperatorPointer fully_connected(const layers::FullyConnected& layer);

/// Moves the channels of an image of this row-major shape to its end, or back.
OperatorPointer reorder(const Shape& shape, bool to_last);

}  // namespace mxnet::core::training
