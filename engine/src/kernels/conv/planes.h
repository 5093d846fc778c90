// Ungrouped convolutions with NCHW input and output, as a standalone operator has them.
#pragma once

#include "kernels/conv/conv.h"

namespace mxnet::core::kernels {

/// Whether the layer is 1 x 1, with enough pixels to fill the vectors, and so a plain GEMM on NCHW.
bool is_product_of_planes(const Geometry& layer);

/// The weights are row-major too, and the bias may be null.
void multiply_planes(const Geometry& layer, const Operands& at);

/// Runs an NHWC kernel on NCHW tensors, transposing the input and the output.
void run_on_planes(const Kernel& kernel, const Operands& at);

}  // namespace mxnet::core::kernels
