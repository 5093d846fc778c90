#pragma once

#include <cstdint>

#include "mxnet_core/tensor.h"

namespace mxnet::core {

/// A fast, non-cryptographic hash of every bit.
std::uint64_t digest_of(const float* data, Index count);

}  // namespace mxnet::core
