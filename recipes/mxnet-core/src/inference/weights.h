// Weights in the form that a kernel wants, kept from call to call while their values stay the same.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "buffers.h"

namespace mxnet::core::inference {

/// A hash of every bit. It is no defence against a forger, and need not be.
std::uint64_t digest_of(const float* data, Index count);

struct Weights {
  const float* data;
  Index filters;
  Index size;
  /// digest_of the data, which the caller may have taken already.
  std::function<std::uint64_t()> digest;
  /// A factor for each filter, from a BatchNorm; or empty.
  std::vector<float> scale;

  /// The row-major weights times their factors. Without factors, it borrows the data.
  Buffer scaled() const;

  /// What `pack(out)` writes to `floats` of memory. `form` tells it from other forms of the
  /// same weights. MXNET_CORE_CACHE_MB bounds what is kept.
  Buffer packed(Shape form, Index floats, const std::function<void(float*)>& pack) const;
};

}  // namespace mxnet::core::inference
