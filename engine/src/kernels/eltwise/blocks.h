// The elementwise functions on one block of floats, for other kernels to fuse. They check nothing,
// and use one thread. `out` may be an input.
#pragma once

#include <functional>

#include "mxnet_core/activation.h"
#include "mxnet_core/binary.h"
#include "mxnet_core/unary.h"

namespace mxnet::core {

/// Any elementwise operator. `in` has a pointer for each input, and `count` is at most kBlock.
using BlockFunction = std::function<void(Index count, const float* const* in, float* out)>;

void activate(const Activation& activation, Index n, const float* x, float* y);
void apply_unary(Unary function, Index count, const float* in, float* out);
void apply_binary(Binary function, Index count, const float* a, const float* b, float* out);
/// With a scalar as the second operand, or as the first.
void apply_scalar(Binary function, Index count, const float* in, float scalar, bool scalar_first,
                  float* out);
/// Sums the elements from `first` on of each term.
void add_terms(std::size_t terms, Index first, Index count, const float* const* in, float* out);

}  // namespace mxnet::core
