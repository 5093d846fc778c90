// Helpers for code that is written once over a vector type V. Each instruction set has its V, named
// Floats, in a header of this folder; portable.h documents its functions.
//
// A file compiled with one instruction set's flags must not emit inline code that the linker could
// pick for another file. So each Floats has internal linkage, and all code here is templated on it.
#pragma once

#include <cstdint>
#include <cstring>

#include "simd/isa.h"

// An array that is indexed only by unrolled loops stays in registers.
#ifdef __GNUC__
#define UNROLLED _Pragma("GCC unroll 36")
#define INLINED __attribute__((always_inline)) inline
#define NOT_INLINED __attribute__((noinline))
#else
#define UNROLLED
#define INLINED __forceinline
#define NOT_INLINED __declspec(noinline)
#endif

// Declares that the next loop has no loop-carried dependencies. With many arrays, the compiler
// would otherwise need too many alias checks to vectorize it.
#ifdef __clang__
#define INDEPENDENT_ITERATIONS _Pragma("clang loop vectorize(assume_safety)")
#elif defined(__GNUC__)
#define INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#else
#define INDEPENDENT_ITERATIONS __pragma(loop(ivdep))
#endif

namespace mxnet::core::simd {

using Index = std::int64_t;

/// The upper half of a float.
enum class Bfloat16 : std::uint16_t {};

/// Whether V loads and stores that type.
template <typename V, typename = void>
constexpr bool kHasBfloat16 = false;
template <typename V>
constexpr bool kHasBfloat16<V, decltype(V().store(static_cast<Bfloat16*>(nullptr), 0))> = true;

/// How many lanes the vector at `first` has, of `count` elements.
template <typename V>
INLINED Index lanes_at(Index first, Index count) {
  return count - first < V::kLanes ? count - first : V::kLanes;
}

/// Calls `body(first, lanes)` for each vector of `count` elements.
template <typename V, typename Body>
INLINED void for_each_vector(Index count, const Body& body) {
  Index at = 0;
  for (; at + V::kLanes <= count; at += V::kLanes) body(at, V::kLanes);
  if (at < count) body(at, count - at);
}

/// Combines `term(at, lanes)` of each vector from `at` to `end`, in four independent chains.
template <typename V, typename Term, typename Combine>
INLINED V fold(Index at, Index end, V start, const Term& term, const Combine& combine) {
  V chains[4] = {start, start, start, start};
  while (at + 4 * V::kLanes <= end) {
    UNROLLED for (int i = 0; i < 4; ++i, at += V::kLanes) {
      chains[i] = combine(chains[i], term(at, V::kLanes));
    }
  }
  for (; at + V::kLanes <= end; at += V::kLanes)
    chains[0] = combine(chains[0], term(at, V::kLanes));
  if (at < end) chains[1] = combine(chains[1], term(at, end - at).first_or(end - at, start));
  return combine(combine(chains[0], chains[1]), combine(chains[2], chains[3]));
}

/// Runs are added in double, so that the error does not grow with the count.
template <typename V, typename Term>
INLINED double sum_of(Index count, const Term& term) {
  constexpr Index kRun = 128 * V::kLanes;
  double total = 0;
  for (Index first = 0; first < count; first += kRun) {
    const Index end = count - first < kRun ? count : first + kRun;
    total += fold(first, end, V{}, term, [](const V& a, const V& b) { return a + b; }).sum();
  }
  return total;
}

template <int kValue>
struct Constant {
  static constexpr int kIs = kValue;
};

/// Calls `body` with `count`, clamped to [kLeast, kMost], as a compile-time Constant.
template <int kMost, int kLeast = 1, typename Body>
INLINED void with_count(Index count, const Body& body) {
  if constexpr (kMost > kLeast) {
    if (count < kMost) return with_count<kMost - 1, kLeast>(count, body);
  }
  body(Constant<kMost>());
}

}  // namespace mxnet::core::simd
