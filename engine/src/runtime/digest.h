#pragma once

#include <cstdint>

#include "mxnet_core/tensor.h"

namespace mxnet::core {

/// A hash of every bit. It is no defence against a forger, and need not be.
std::uint64_t digest_of(const float* data, Index count);

}  // namespace mxnet::core
