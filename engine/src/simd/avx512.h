// The AVX-512 vector types, private to each file that includes this. See portable.h for the API.
#pragma once

#include <immintrin.h>

#include "simd/vector.h"

namespace mxnet::core::simd {
namespace {

template <typename To, typename From>
INLINED To same_bits(From from) {
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

struct Floats {
  static constexpr Index kLanes = 16;
  static constexpr int kPanelVectors = 4;

  INLINED static __mmask16 first(Index lanes) { return static_cast<__mmask16>((1U << lanes) - 1); }

  INLINED static Floats all(float value) { return {_mm512_set1_ps(value)}; }
  INLINED static Floats load(const float* from) { return {_mm512_loadu_ps(from)}; }
  INLINED static Floats load(const float* from, Index lanes) {
    return {_mm512_maskz_loadu_ps(first(lanes), from)};
  }
  INLINED static Floats load(const std::uint8_t* from, Index lanes) {
    const __m128i bytes = lanes == kLanes ? _mm_loadu_si128(reinterpret_cast<const __m128i*>(from))
                                          : _mm_maskz_loadu_epi8(first(lanes), from);
    return {_mm512_cvtepi32_ps(_mm512_cvtepu8_epi32(bytes))};
  }
  INLINED static Floats of_integers(const std::int32_t* from) {
    return {_mm512_cvtepi32_ps(_mm512_loadu_si512(from))};
  }

  INLINED void store(float* to, Index lanes) const { _mm512_mask_storeu_ps(to, first(lanes), v); }
  INLINED void store(std::uint8_t* to, Index lanes) const {
    const __m128i bytes = _mm512_cvtepi32_epi8(_mm512_cvtps_epi32(v));
    lanes == kLanes ? _mm_storeu_si128(reinterpret_cast<__m128i*>(to), bytes)
                    : _mm_mask_storeu_epi8(to, first(lanes), bytes);
  }

#ifdef MXNET_CORE_BFLOAT16
  INLINED static Floats load(const Bfloat16* from, Index lanes) {
    const __m512i low = _mm512_cvtepu16_epi32(_mm256_maskz_loadu_epi16(first(lanes), from));
    return {_mm512_castsi512_ps(_mm512_slli_epi32(low, 16))};
  }
  INLINED void store(Bfloat16* to, Index lanes) const {
    _mm256_mask_storeu_epi16(to, first(lanes), same_bits<__m256i>(_mm512_cvtneps_pbh(v)));
  }
  friend INLINED __m512i rounded(Floats first, Floats second) {
    return same_bits<__m512i>(_mm512_cvtne2ps_pbh(second.v, first.v));
  }
#endif

  /// Stores up to four vectors as uint8, in half the instructions of separate stores.
  template <int kCount>
  INLINED static void store_together(const Floats (&values)[kCount], std::uint8_t* to,
                                     Index lanes) {
    const auto whole = [&](int j) { return _mm512_cvtps_epi32(values[j % kCount].v); };
    const __m512i bytes = _mm512_packus_epi16(_mm512_packus_epi32(whole(0), whole(1)),
                                              _mm512_packus_epi32(whole(2), whole(3)));
    const __m512i order = _mm512_set_epi32(15, 11, 7, 3, 14, 10, 6, 2, 13, 9, 5, 1, 12, 8, 4, 0);
    const __mmask64 wanted = ~0ULL >> (64 - (kCount - 1) * kLanes - lanes);
    _mm512_mask_storeu_epi8(to, wanted, _mm512_permutexvar_epi32(order, bytes));
  }

  INLINED static void prefetch(const void* at) {
    _mm_prefetch(static_cast<const char*>(at), _MM_HINT_T0);
  }
  INLINED static void prefetch_l2(const void* at) {
    _mm_prefetch(static_cast<const char*>(at), _MM_HINT_T1);
  }

  INLINED Floats operator+(Floats other) const { return {_mm512_add_ps(v, other.v)}; }
  INLINED Floats operator-(Floats other) const { return {_mm512_sub_ps(v, other.v)}; }
  INLINED Floats operator*(Floats other) const { return {_mm512_mul_ps(v, other.v)}; }
  INLINED Floats operator/(Floats other) const { return {_mm512_div_ps(v, other.v)}; }
  friend INLINED Floats fma(Floats a, Floats b, Floats c) {
    return {_mm512_fmadd_ps(a.v, b.v, c.v)};
  }

  INLINED Floats at_least(Floats low) const { return {_mm512_max_ps(low.v, v)}; }
  INLINED Floats within(Floats low, Floats high) const {
    return {_mm512_min_ps(high.v, at_least(low).v)};
  }
  INLINED Floats first_or(Index lanes, Floats rest) const {
    return {_mm512_mask_blend_ps(first(lanes), rest.v, v)};
  }
  INLINED Floats zero_where_less(Floats a, Floats b) const {
    return {_mm512_maskz_mov_ps(_mm512_cmp_ps_mask(a.v, b.v, _CMP_NLT_UQ), v)};
  }
  INLINED Floats where_less(Floats a, Floats b, Floats other) const {
    return {_mm512_mask_blend_ps(_mm512_cmp_ps_mask(a.v, b.v, _CMP_LT_OQ), other.v, v)};
  }
  INLINED Floats permuted(const std::int32_t* order) const {
    return {_mm512_permutexvar_ps(_mm512_loadu_si512(order), v)};
  }
  INLINED Floats low_bits_as_exponent() const {
    return {_mm512_castsi512_ps(_mm512_slli_epi32(_mm512_castps_si512(v), 23))};
  }
  INLINED float sum() const { return _mm512_reduce_add_ps(v); }
  INLINED float top() const { return _mm512_reduce_max_ps(v); }

  // Four rounds of interleaving the first eight rows with the last eight.
  INLINED static void transpose(Floats (&rows)[kLanes]) {
    const __m512i low = _mm512_set_epi32(23, 7, 22, 6, 21, 5, 20, 4, 19, 3, 18, 2, 17, 1, 16, 0);
    const __m512i high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
    UNROLLED for (int round = 0; round < 4; ++round) {
      Floats mixed[kLanes];
      UNROLLED for (Index i = 0; i < 8; ++i) {
        mixed[2 * i].v = _mm512_permutex2var_ps(rows[i].v, low, rows[i + 8].v);
        mixed[2 * i + 1].v = _mm512_permutex2var_ps(rows[i].v, high, rows[i + 8].v);
      }
      UNROLLED for (int i = 0; i < kLanes; ++i) rows[i] = mixed[i];
    }
  }

  __m512 v;
};

struct Integers {
  static constexpr bool kSignedData = false;
  using Vector = __m512i;

  INLINED static Vector zero() { return _mm512_setzero_si512(); }
  INLINED static Vector load(const char* from) { return _mm512_loadu_si512(from); }
  INLINED static Vector all(const char* from) {
    std::int32_t word = 0;
    std::memcpy(&word, from, sizeof word);
    return _mm512_set1_epi32(word);
  }
  INLINED static void store(Vector sums, std::int32_t* to) { _mm512_storeu_si512(to, sums); }
};

}  // namespace
}  // namespace mxnet::core::simd
