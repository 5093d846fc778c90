// The routines that MKL has. CMake compiles them from either mkl/ or portable/.
#pragma once

#include <optional>

#include "mxnet_core/runtime.h"
#include "mxnet_core/unary.h"

namespace mxnet::core::numerics {

/// On one block, of at most kBlock elements. `out` may be `in`.
void apply(Unary function, Index count, const float* in, float* out);

/// A factor of a product: a dense row-major matrix, or the transpose of one.
struct Factor {
  const float* data;
  bool transposed;
};

inline Factor plain(const float* data) { return {data, false}; }
inline Factor transposed(const float* data) { return {data, true}; }

enum class Write { kReplace, kAdd };

/// c (m, n) = or += a (m, k) * b (k, n). No extent is zero.
void gemm(Index m, Index n, Index k, Factor a, Factor b, Write write, float* c);

std::optional<MklInfo> mkl_info();

}  // namespace mxnet::core::numerics
