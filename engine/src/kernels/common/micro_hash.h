// XXH3, which picks its vector code by the flags of the file that includes it.
#pragma once

// This gives all its functions internal linkage; see simd/vector.h.
#define XXH_INLINE_ALL
#define XXH_NO_STREAM
#include <xxhash.h>

#include "kernels/common/microkernels.h"

namespace mxnet::core::micro {

template <typename V>
std::uint64_t hash(const void* data, Index bytes) {
  return XXH3_64bits(data, static_cast<std::size_t>(bytes));
}

}  // namespace mxnet::core::micro
