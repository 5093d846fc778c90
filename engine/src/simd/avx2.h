// The AVX2 vector types, private to each file that includes this. See portable.h for the API.
#pragma once

#include <immintrin.h>

#include "simd/vector.h"

namespace mxnet::core::simd {
namespace {

struct Floats {
  static constexpr Index kLanes = 8;
  static constexpr int kPanelVectors = 2;

  INLINED static __m256i first(Index lanes) {
    return _mm256_cmpgt_epi32(_mm256_set1_epi32(static_cast<int>(lanes)),
                              _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
  }

  INLINED static Floats all(float value) { return {_mm256_set1_ps(value)}; }
  INLINED static Floats load(const float* from) { return {_mm256_loadu_ps(from)}; }
  INLINED static Floats load(const float* from, Index lanes) {
    return lanes == kLanes ? load(from) : Floats{_mm256_maskload_ps(from, first(lanes))};
  }
  INLINED static Floats load(const std::uint8_t* from, Index lanes) {
    std::int64_t bytes = 0;
    if (lanes == kLanes) std::memcpy(&bytes, from, sizeof bytes);
    for (Index i = lanes % kLanes; i-- > 0;) bytes = bytes << 8 | from[i];
    return {_mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_cvtsi64_si128(bytes)))};
  }
  INLINED static Floats of_integers(const std::int32_t* from) {
    return {_mm256_cvtepi32_ps(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(from)))};
  }

  INLINED void store(float* to, Index lanes) const {
    lanes == kLanes ? _mm256_storeu_ps(to, v) : _mm256_maskstore_ps(to, first(lanes), v);
  }
  INLINED void store(std::uint8_t* to, Index lanes) const {
    const __m256i wide = _mm256_cvtps_epi32(v);
    const __m128i halves =
        _mm_packus_epi32(_mm256_castsi256_si128(wide), _mm256_extracti128_si256(wide, 1));
    const std::int64_t bytes = _mm_cvtsi128_si64(_mm_packus_epi16(halves, halves));
    if (lanes == kLanes) std::memcpy(to, &bytes, sizeof bytes);
    for (Index i = 0; i < lanes % kLanes; ++i) to[i] = static_cast<std::uint8_t>(bytes >> 8 * i);
  }

  INLINED static void prefetch(const void* at) {
    _mm_prefetch(static_cast<const char*>(at), _MM_HINT_T0);
  }
  INLINED static void prefetch_l2(const void* at) {
    _mm_prefetch(static_cast<const char*>(at), _MM_HINT_T1);
  }

  INLINED Floats operator+(Floats other) const { return {_mm256_add_ps(v, other.v)}; }
  INLINED Floats operator-(Floats other) const { return {_mm256_sub_ps(v, other.v)}; }
  INLINED Floats operator*(Floats other) const { return {_mm256_mul_ps(v, other.v)}; }
  INLINED Floats operator/(Floats other) const { return {_mm256_div_ps(v, other.v)}; }
  friend INLINED Floats fma(Floats a, Floats b, Floats c) {
    return {_mm256_fmadd_ps(a.v, b.v, c.v)};
  }

  INLINED Floats at_least(Floats low) const { return {_mm256_max_ps(low.v, v)}; }
  INLINED Floats within(Floats low, Floats high) const {
    return {_mm256_min_ps(high.v, at_least(low).v)};
  }
  INLINED Floats first_or(Index lanes, Floats rest) const {
    if (lanes == kLanes) return *this;
    return {_mm256_blendv_ps(rest.v, v, _mm256_castsi256_ps(first(lanes)))};
  }
  INLINED Floats zero_where_less(Floats a, Floats b) const {
    return {_mm256_and_ps(_mm256_cmp_ps(a.v, b.v, _CMP_NLT_UQ), v)};
  }
  INLINED Floats where_less(Floats a, Floats b, Floats other) const {
    return {_mm256_blendv_ps(other.v, v, _mm256_cmp_ps(a.v, b.v, _CMP_LT_OQ))};
  }
  INLINED Floats permuted(const std::int32_t* order) const {
    return {
        _mm256_permutevar8x32_ps(v, _mm256_loadu_si256(reinterpret_cast<const __m256i*>(order)))};
  }
  INLINED Floats low_bits_as_exponent() const {
    return {_mm256_castsi256_ps(_mm256_slli_epi32(_mm256_castps_si256(v), 23))};
  }

  /// A bit mask of the lanes that are nonzero or NaN.
  INLINED std::uint64_t not_zero() const {
    const __m256 differs = _mm256_cmp_ps(v, _mm256_setzero_ps(), _CMP_NEQ_UQ);
    return static_cast<unsigned>(_mm256_movemask_ps(differs));
  }
  INLINED static Index lowest_bit(std::uint64_t bits) {
#ifdef __GNUC__
    return __builtin_ctzll(bits);
#else
    return static_cast<Index>(_tzcnt_u64(bits));
#endif
  }

  template <typename Combine>
  INLINED float reduced(const Combine& combine) const {
    Floats x = combine(*this, Floats{_mm256_permute2f128_ps(v, v, 1)});
    x = combine(x, Floats{_mm256_permute_ps(x.v, 0x4E)});
    return _mm256_cvtss_f32(combine(x, Floats{_mm256_permute_ps(x.v, 0xB1)}).v);
  }
  INLINED float sum() const {
    return reduced([](const Floats& a, const Floats& b) { return a + b; });
  }
  INLINED float top() const {
    return reduced([](const Floats& a, const Floats& b) { return a.at_least(b); });
  }

  // Transposes the four 4 x 4 blocks in place, then swaps the two off the diagonal.
  INLINED static void transpose(Floats (&rows)[kLanes]) {
    UNROLLED for (int round = 0; round < 2; ++round) {
      UNROLLED for (int i = 0; i < kLanes; i += 4) {
        const __m256 a = rows[i].v, b = rows[i + 1].v, c = rows[i + 2].v, d = rows[i + 3].v;
        rows[i].v = _mm256_unpacklo_ps(a, c);
        rows[i + 1].v = _mm256_unpackhi_ps(a, c);
        rows[i + 2].v = _mm256_unpacklo_ps(b, d);
        rows[i + 3].v = _mm256_unpackhi_ps(b, d);
      }
    }
    UNROLLED for (int i = 0; i < 4; ++i) {
      const __m256 upper = rows[i].v, lower = rows[i + 4].v;
      rows[i].v = _mm256_permute2f128_ps(upper, lower, 0x20);
      rows[i + 4].v = _mm256_permute2f128_ps(upper, lower, 0x31);
    }
  }

  __m256 v;
};

struct Integers {
  static constexpr bool kSignedData = false;
  using Vector = __m256i;

  INLINED static Vector zero() { return _mm256_setzero_si256(); }
  INLINED static Vector load(const char* from) {
    return _mm256_loadu_si256(reinterpret_cast<const Vector*>(from));
  }
  INLINED static Vector all(const char* from) {
    std::int32_t word = 0;
    std::memcpy(&word, from, sizeof word);
    return _mm256_set1_epi32(word);
  }
  INLINED static void store(Vector sums, std::int32_t* to) {
    _mm256_storeu_si256(reinterpret_cast<Vector*>(to), sums);
  }
};

}  // namespace
}  // namespace mxnet::core::simd
