// Convolutions of one group whose data and result are both row-major, as a single operator's are.
#pragma once

#include "kernels/conv/conv.h"

namespace mxnet::core::kernels {

/// A 1 x 1 layer is a product of its weights and its data as they lie, if its pixels fill vectors.
bool is_product_of_planes(const Geometry& layer);

/// The weights are row-major too, and the bias may be null.
void multiply_planes(const Geometry& layer, const Operands& at);

/// Runs one of our kernels, and turns its data and its result.
void run_on_planes(const Kernel& kernel, const Operands& at);

}  // namespace mxnet::core::kernels
