// When and how a layer of floats skips the zeros of its data, as ReLU leaves them.
#pragma once

#include "kernels/gemm/panels.h"

namespace mxnet::core::kernels {

/// Whether that pays for the product's `a`, by a sample of it.
bool is_sparse(const micro::Product& product, const Panels& panels);

/// How many of the `remaining` panels the next sparse product takes, or 1 for a dense one.
Index side_by_side(const Panels& panels, Range remaining);

}  // namespace mxnet::core::kernels
