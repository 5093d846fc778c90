// Differentiable operators on the core's own kernels, made for fixed shapes and thread counts.
#pragma once

#include "operators/catalogue.h"
#include "vendor/layers.h"

namespace mxnet::core::training {

/// Works on NHWC. Null if the core's kernels do not support the layer.
OperatorPointer convolution(const layers::Convolution& layer);

OperatorPointer fully_connected(const layers::FullyConnected& layer);

/// Converts NCHW to NHWC, or back. `shape` is the NCHW shape in both cases.
OperatorPointer reorder(const Shape& shape, bool to_last);

}  // namespace mxnet::core::training
