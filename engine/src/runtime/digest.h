#pragma once

#include <cstdint>

#include "mxnet_core/tensor.h"

namespace mxnet::core {

/// XXH3 of every bit, in blocks that are hashed in parallel.
std::uint64_t digest_of(const float* data, Index count);

}  // namespace mxnet::core
