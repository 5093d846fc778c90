// Helpers for loops that the compiler turns into vector code.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#include "mxnet_core/tensor.h"
#include "tiles/best.h"

// Before a loop in which no pass reads what another writes. With many arrays, a compiler would
// compare too many addresses to make vectors of it.
#ifdef __clang__
#define EACH_APART _Pragma("clang loop vectorize(assume_safety)")
#elif defined(__GNUC__)
#define EACH_APART _Pragma("GCC ivdep")
#else
#define EACH_APART __pragma(loop(ivdep))
#endif

namespace mxnet::core::simd {

// MinGW's GCC does not align the stack for AVX, and MSVC has no such attribute.
#if defined(__x86_64__) && defined(__linux__)
template <typename Body>
__attribute__((target("avx2,fma"), flatten)) void run_with_avx2(Body body) {
  body();
}

/// Runs `body`, compiled for AVX2 if the processor has it. Capture by value: a reference to a
/// float might be changed by any store, as far as the compiler knows.
template <typename Body>
void run(Body body) {
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return run_with_avx2(body);
  body();
}

template <typename Body>
__attribute__((target("avx512f,avx512vl,avx512dq,fma"), flatten)) void run_with_avx512(Body body) {
  body();
}

/// The same with AVX-512 too, for the few loops that are worth a third copy.
template <typename Body>
void run_wide(Body body) {
  tiles::best().lanes == 16 ? run_with_avx512(body) : run(body);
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

#if defined(__GNUC__) && !defined(_WIN32)
template <std::size_t kWidth>
struct Vector {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from an alias
  typedef float Type __attribute__((vector_size(kWidth * sizeof(float))));
};

/// Eight floats where the compiler has vectors, and one where it has not.
constexpr Index kPackWidth = 8;
#else
template <std::size_t kWidth>
struct Vector;

constexpr Index kPackWidth = 1;
#endif

template <>
struct Vector<1> {
  using Type = float;
};

/// A few floats that are worked on together.
template <std::size_t kWidth>
struct Pack {
  static Pack of(float value) { return {typename Vector<kWidth>::Type{} + value}; }

  static Pack load(const float* from) {
    Pack pack;
    std::memcpy(&pack.lanes, from, sizeof pack.lanes);
    return pack;
  }

  void store(float* to) const { std::memcpy(to, &lanes, sizeof lanes); }

  Pack operator+(const Pack& other) const { return {lanes + other.lanes}; }
  Pack operator-(const Pack& other) const { return {lanes - other.lanes}; }
  Pack operator*(const Pack& other) const { return {lanes * other.lanes}; }
  Pack operator/(const Pack& other) const { return {lanes / other.lanes}; }

  // A NaN here is kept, and one in the bound is passed over.
  Pack at_least(const Pack& low) const { return {low.lanes > lanes ? low.lanes : lanes}; }
  Pack at_most(const Pack& high) const { return {high.lanes < lanes ? high.lanes : lanes}; }

  typename Vector<kWidth>::Type lanes;
};

/// out[i] = element(i).
template <typename Element>
void fill(Index count, float* out, Element element) {
  run([=] {
    for (Index i = 0; i < count; ++i) out[i] = element(i);
  });
}

/// Combines element(0) to element(count - 1) in independent lanes, which a compiler may not do of
/// its own accord.
template <typename T, typename Element, typename Combine>
T reduce(Index count, T start, Element element, Combine combine) {
  constexpr std::size_t kLanes = 32;
  std::array<T, kLanes> lanes;
  lanes.fill(start);
  Index i = 0;
  for (; i + Index{kLanes} <= count; i += Index{kLanes}) {
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC unroll 4  // Unrolled in full, it would no longer be seen as one vector operation.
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

/// exp(x) for x <= 0, to 2 units in the last place; zero where the result would be subnormal.
/// A call into MKL costs more than this does on a softmax's short row.
inline float exp_of_negative(float x) {
  // x = n ln 2 + r. Adding 1.5 * 2^23 rounds n, and leaves it in the lowest bits.
  const float shifted = x * 1.44269504F + 0x1.8p23F;
  const float n = shifted - 0x1.8p23F;
  const float r = (x - n * 0.693359375F) + n * 2.12194440e-4F;
  float series = 1.0F / 5040;
  for (const float term : {1.0F / 720, 1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F}) {
    series = series * r + term;
  }
  std::uint32_t bits = 0;
  std::memcpy(&bits, &shifted, sizeof bits);
  bits = (bits + 127U) << 23U;
  float power = 0;
  std::memcpy(&power, &bits, sizeof power);
  return x < -87.3F ? 0.0F : series * power;
}

}  // namespace mxnet::core::simd
