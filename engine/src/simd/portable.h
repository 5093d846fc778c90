// The portable vector type: four lanes with GCC's vector extensions, and otherwise one.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include "simd/vector.h"

namespace mxnet::core::simd {
namespace {

#ifdef __GNUC__
using FloatLanes = float __attribute__((vector_size(16)));
using IntegerLanes = std::int32_t __attribute__((vector_size(16)));
#else
using FloatLanes = float;
using IntegerLanes = std::int32_t;
#endif

template <typename To, typename From>
INLINED To same_bits(const From& from) {
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

struct Floats {
  static constexpr Index kLanes = sizeof(FloatLanes) / sizeof(float);
  static constexpr int kPanelVectors = 4;

  struct LaneArray {
    float lane[kLanes];
  };

  INLINED static Floats all(float value) { return {value - FloatLanes{}}; }

  /// The other lanes are zero, and their memory is not read.
  template <typename T>
  INLINED static Floats load(const T* from, Index lanes = kLanes) {
    LaneArray each = {};
    lanes == kLanes ? std::copy_n(from, kLanes, each.lane) : std::copy_n(from, lanes, each.lane);
    return same_bits<Floats>(each);
  }
  INLINED static Floats of_integers(const std::int32_t* from) { return load(from); }

  INLINED void store(float* to, Index lanes) const {
    const auto each = same_bits<LaneArray>(v);
    lanes == kLanes ? std::copy_n(each.lane, kLanes, to) : std::copy_n(each.lane, lanes, to);
  }
  /// Rounds values in [0, 255] to the nearest integer. A NaN gives 0.
  INLINED void store(std::uint8_t* to, Index lanes) const {
    const auto each = same_bits<LaneArray>(all(0).at_least(*this));
    for (Index i = 0; i < lanes; ++i) to[i] = static_cast<std::uint8_t>(std::rint(each.lane[i]));
  }

  /// Prefetch hints, for the L1 and the L2 cache.
  INLINED static void prefetch(const void* /*at*/) {}
  INLINED static void prefetch_l2(const void* /*at*/) {}

  INLINED Floats operator+(Floats other) const { return {v + other.v}; }
  INLINED Floats operator-(Floats other) const { return {v - other.v}; }
  INLINED Floats operator*(Floats other) const { return {v * other.v}; }
  INLINED Floats operator/(Floats other) const { return {v / other.v}; }
  friend INLINED Floats fma(Floats a, Floats b, Floats c) { return {a.v * b.v + c.v}; }

  /// max(this, low). A NaN in this propagates, and one in the bound is ignored.
  INLINED Floats at_least(Floats low) const { return {low.v > v ? low.v : v}; }
  INLINED Floats within(Floats low, Floats high) const {
    return {high.v < at_least(low).v ? high.v : at_least(low).v};
  }
  /// The first lanes of this, and the others of `rest`.
  INLINED Floats first_or(Index lanes, Floats rest) const {
    auto each = same_bits<LaneArray>(rest);
    store(each.lane, lanes);
    return same_bits<Floats>(each);
  }
  INLINED Floats zero_where_less(Floats a, Floats b) const {
    return {a.v < b.v ? FloatLanes{} : v};
  }
  /// This where a < b, and `other` elsewhere, also for a NaN.
  INLINED Floats where_less(Floats a, Floats b, Floats other) const {
    return {a.v < b.v ? v : other.v};
  }
  /// Lane i is this one's lane `order[i]`.
  INLINED Floats permuted(const std::int32_t* order) const {
    const auto each = same_bits<LaneArray>(v);
    LaneArray result = {};
    for (Index i = 0; i < kLanes; ++i) result.lane[i] = each.lane[order[i]];
    return same_bits<Floats>(result);
  }
  INLINED Floats low_bits_as_exponent() const {
    return same_bits<Floats>((same_bits<IntegerLanes>(v) & 255) << 23);
  }

  INLINED float sum() const {
    float total = 0;
    for (const float lane : same_bits<LaneArray>(v).lane) total += lane;
    return total;
  }
  INLINED float top() const {
    const auto each = same_bits<LaneArray>(v);
    return *std::max_element(each.lane, each.lane + kLanes);
  }

  INLINED static void transpose(Floats (&rows)[kLanes]) {
    float square[kLanes][kLanes];
    std::memcpy(square, rows, sizeof square);
    for (Index i = 0; i < kLanes; ++i) {
      for (Index j = 0; j < i; ++j) std::swap(square[i][j], square[j][i]);
    }
    std::memcpy(rows, square, sizeof square);
  }

  FloatLanes v;
};

}  // namespace
}  // namespace mxnet::core::simd
