// The lengths that mask a softmax.
#pragma once

#include <vector>

#include "mxnet_core/array.h"
#include "mxnet_core/softmax.h"

namespace mxnet::core {

/// Converts lengths of any type to int32. An out-of-range length stays out of range.
std::vector<std::int32_t> softmax_lengths(const ArrayView& lengths);

void check_lengths(const SoftmaxParam& param, const Shape& data, const Lengths& lengths);

}  // namespace mxnet::core
