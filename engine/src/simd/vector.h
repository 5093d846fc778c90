// What the loops share. V is one of the types of vectors/.
#pragma once

#include <cstring>

#include "tiles/kernels.h"

// An array that is indexed only by unrolled loops stays in registers.
#ifdef __GNUC__
#define UNROLLED _Pragma("GCC unroll 36")
#define INLINED __attribute__((always_inline)) inline
#define APART __attribute__((noinline))
#else
#define UNROLLED
#define INLINED __forceinline
#define APART __declspec(noinline)
#endif

namespace mxnet::core::tiles {

/// How many lanes the vector at `first` has, of `count` elements.
template <typename V>
INLINED Index lanes_at(Index first, Index count) {
  return count - first < V::kLanes ? count - first : V::kLanes;
}

template <typename V>
INLINED const char* row_of(const Product& work, Index row) {
  return work.a + (work.starts != nullptr ? work.starts[row] : row * work.a_row);
}

/// Reads floats, or the bytes of a grid.
template <typename V, typename T>
struct Reader {
  explicit Reader(Grid grid) : step(V::all(grid.step)), zero(V::all(grid.zero)) {}

  INLINED V operator()(const T* from, Index lanes) const {
    if constexpr (sizeof(T) == 1) return (V::load(from, lanes) - zero) * step;
    return V::load(from, lanes);
  }

  V step;
  V zero;
};

/// Writes values within bounds, as floats or as the bytes of a grid.
template <typename V, typename T>
struct Writer {
  Writer(Grid grid, Bounds bounds) : low(V::all(bounds.low)), high(V::all(bounds.high)) {
    if constexpr (sizeof(T) == 1) {
      scale = V::all(1 / grid.step);
      zero = V::all(grid.zero);
      low = fma(low, scale, zero).within(V::all(0), V::all(255));
      high = fma(high, scale, zero).within(V::all(0), V::all(255));
    }
  }

  INLINED V bounded(V value) const {
    if constexpr (sizeof(T) == 1) value = fma(value, scale, zero);
    return value.within(low, high);
  }

  INLINED void operator()(V value, T* to, Index lanes) const { bounded(value).store(to, lanes); }

  /// Side by side. Only the last has fewer lanes.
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

/// Calls `body` with the type of the grid's elements.
template <typename Body>
INLINED void with_type(Grid grid, const Body& body) {
  grid.step == 0 ? body(float{}) : body(std::uint8_t{});
}

template <int kValue>
struct Constant {
  static constexpr int kIs = kValue;
};

/// Calls `body` with a count from kLeast to kMost as a Constant.
template <int kMost, int kLeast = 1, typename Body>
INLINED void with_count(Index count, const Body& body) {
  if constexpr (kMost > kLeast) {
    if (count < kMost) return with_count<kMost - 1, kLeast>(count, body);
  }
  body(Constant<kMost>());
}

}  // namespace mxnet::core::tiles
