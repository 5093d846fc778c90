// How microkernels read and write floats, bfloat16 and quantized bytes.
#pragma once

#include "kernels/common/microkernels.h"
#include "simd/vector.h"

namespace mxnet::core::micro {

// The microkernels are all written in terms of these.
using namespace simd;

template <typename V>
INLINED const char* row_of(const Product& work, Index row) {
  return work.a + (work.starts != nullptr ? work.starts[row] : row * work.a_row);
}

/// Loads floats, or loads and dequantizes uint8.
template <typename V, typename T>
struct Reader {
  explicit Reader(QuantParams quant) : step(V::all(quant.scale)), zero(V::all(quant.zero_point)) {}

  INLINED V operator()(const T* from, Index lanes) const {
    if constexpr (sizeof(T) == 1) return (V::load(from, lanes) - zero) * step;
    return V::load(from, lanes);
  }

  V step;
  V zero;
};

/// Clamps to the bounds, then stores floats, or quantizes to uint8 with saturation.
template <typename V, typename T>
struct Writer {
  Writer(QuantParams quant, Bounds bounds) : low(V::all(bounds.low)), high(V::all(bounds.high)) {
    if constexpr (sizeof(T) == 1) {
      scale = V::all(1 / quant.scale);
      zero = V::all(quant.zero_point);
      low = fma(low, scale, zero).within(V::all(0), V::all(255));
      high = fma(high, scale, zero).within(V::all(0), V::all(255));
    }
  }

  INLINED V bounded(V value) const {
    if constexpr (sizeof(T) == 1) value = fma(value, scale, zero);
    return value.within(low, high);
  }

  INLINED void operator()(V value, T* to, Index lanes) const { bounded(value).store(to, lanes); }

  /// Stores consecutive vectors. `lanes` applies only to the last.
  template <int kCount>
  INLINED void operator()(const V (&values)[kCount], T* to, Index lanes) const {
    V ready[kCount];
    UNROLLED for (int j = 0; j < kCount; ++j) ready[j] = bounded(values[j]);
    if constexpr (sizeof(T) == 1 && V::kLanes == 16 && kCount > 1) {
      V::store_together(ready, to, lanes);
    } else {
      UNROLLED for (int j = 0; j < kCount; ++j) {
        ready[j].store(to + j * V::kLanes, j + 1 < kCount ? V::kLanes : lanes);
      }
    }
  }

  V low;
  V high;
  V scale = {};
  V zero = {};
};

/// Calls `body` with a float, or with the other type that `quant` stands for.
template <typename V, typename Body>
INLINED void with_type(QuantParams quant, const Body& body) {
  if constexpr (kHasBfloat16<V>) {
    if (quant.scale < 0) return body(Bfloat16{});
  }
  quant.scale == 0 ? body(float{}) : body(std::uint8_t{});
}

}  // namespace mxnet::core::micro
