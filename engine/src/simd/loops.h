// Helpers for auto-vectorized loops.
#pragma once

#include <array>

#include "simd/vector.h"

namespace mxnet::core::simd {

// cl.exe cannot compile one function for another instruction set. There these loops have SSE2.
#if defined(__x86_64__) && (defined(__GNUC__) || defined(__clang__))
template <typename Body>
__attribute__((target("avx2,fma"), flatten)) void run_with_avx2(Body body) {
  body();
}

/// Runs `body`, compiled for AVX2 if `isa` allows that. Capture by value: the compiler must assume
/// that any store may alias a float captured by reference.
template <typename Body>
void run(Body body) {
  isa() >= Isa::kAvx2 ? run_with_avx2(body) : body();
}

template <typename Body>
__attribute__((target("avx512f,avx512vl,avx512dq,fma"), flatten)) void run_with_avx512(Body body) {
  body();
}

/// The same with AVX-512 too, for the few loops that are worth a third copy.
template <typename Body>
void run_wide(Body body) {
  isa() >= Isa::kAvx512 ? run_with_avx512(body) : run(body);
}
#else
template <typename Body>
void run(Body body) {
  body();
}

template <typename Body>
void run_wide(Body body) {
  body();
}
#endif

/// out[i] = element(i).
template <typename Element>
void fill(Index count, float* out, Element element) {
  run([=] {
    for (Index i = 0; i < count; ++i) out[i] = element(i);
  });
}

/// The same for the short functions of fused steps. Element i may read only place i of `out`.
template <typename Element>
void fill_wide(Index count, float* out, Element element) {
  run_wide([=] { INDEPENDENT_ITERATIONS for (Index i = 0; i < count; ++i) out[i] = element(i); });
}

/// Reduces element(0) to element(count - 1) in independent lanes, since a compiler may not
/// reassociate floats by itself.
template <typename T, typename Element, typename Combine>
T reduce(Index count, T start, Element element, Combine combine) {
  constexpr std::size_t kLanes = 32;
  std::array<T, kLanes> lanes;
  lanes.fill(start);
  Index i = 0;
  for (; i + Index{kLanes} <= count; i += Index{kLanes}) {
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC unroll 4  // Full unrolling would prevent vectorization.
#endif
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      lanes[lane] = combine(lanes[lane], element(i + static_cast<Index>(lane)));
    }
  }
  for (std::size_t lane = 0; i < count; ++i, ++lane) lanes[lane] = combine(lanes[lane], element(i));
  for (std::size_t half = kLanes / 2; half > 0; half /= 2) {
    for (std::size_t lane = 0; lane < half; ++lane) {
      lanes[lane] = combine(lanes[lane], lanes[lane + half]);
    }
  }
  return lanes[0];
}

/// Long runs are summed in double, so that the error does not grow with their length.
template <typename Element>
double sum(Index count, Element element) {
  constexpr Index kRun = 1024;
  double total = 0;
  for (Index first = 0; first < count; first += kRun) {
    total += reduce(
        count - first < kRun ? count - first : kRun, 0.0F,
        [=](Index i) { return element(first + i); }, [](float a, float b) { return a + b; });
  }
  return total;
}

}  // namespace mxnet::core::simd
