// Decides when a float layer skips zero activations, such as ReLU produces.
#pragma once

#include "kernels/gemm/panels.h"

namespace mxnet::core::kernels {

/// Samples the product's `a`, to estimate whether it has enough zeros.
bool is_sparse(const micro::Product& product, const Panels& panels);

/// How many of the `remaining` panels the next sparse product takes, or 1 for a dense one.
Index panels_per_call(const Panels& panels, Range remaining);

}  // namespace mxnet::core::kernels
