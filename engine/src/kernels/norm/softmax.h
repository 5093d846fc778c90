// The lengths that mask a softmax.
#pragma once

#include <vector>

#include "mxnet_core/array.h"
#include "mxnet_core/softmax.h"

namespace mxnet::core {

/// Lengths of any type. One that is too large for 32 bits stays too large.
std::vector<std::int32_t> softmax_lengths(const ArrayView& lengths);

void check_lengths(const SoftmaxParam& param, const Shape& data, const Lengths& lengths);

}  // namespace mxnet::core
