// Philox4x32-10 (Salmon et al., "Parallel random numbers: as easy as 1, 2, 3"). MKL's VSL gives the
// same words, but takes several times as long over them on AMD's processors.
#pragma once

#include <cstdint>

#include "mxnet_core/tensor.h"

namespace mxnet::core {

/// Words are drawn in groups of this many.
constexpr Index kPhiloxGroup = 32;

/// Words [first, first + count) under the key `seed`, and the rest of the last group.
/// `first` is a multiple of 4.
void philox_words(std::uint64_t seed, Index first, Index count, std::uint32_t* out);

}  // namespace mxnet::core
