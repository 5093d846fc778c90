// Philox4x32-10 (Salmon et al., "Parallel random numbers: as easy as 1, 2, 3"). MKL's VSL gives the
// same stream, but is several times slower on AMD's processors.
#pragma once

// cl.exe has SSE2 on x64, but no macro for it.
#if defined(__SSE2__) || defined(_M_X64)
#define MXNET_CORE_SSE2
#include <immintrin.h>
#endif

#include "kernels/common/micro_io.h"

namespace mxnet::core::micro {
namespace {

constexpr std::uint32_t kFactor0 = 0xD2511F53;
constexpr std::uint32_t kFactor1 = 0xCD9E8D57;

inline std::uint32_t low_word(std::uint64_t x) { return static_cast<std::uint32_t>(x); }
inline std::uint32_t high_word(std::uint64_t x) { return static_cast<std::uint32_t>(x >> 32U); }

// The four state words of each of kCounters counters. Compilers do not auto-vectorize this.
#ifdef __AVX2__
struct PhiloxWords {
  static constexpr Index kCounters = 2;

  void start(std::uint64_t counter) {
    x = _mm256_set_epi64x(0, static_cast<long long>(counter) + 1, 0,
                          static_cast<long long>(counter));
  }

  void round(std::uint32_t key0, std::uint32_t key1) {
    const __m256i products =
        _mm256_mul_epu32(x, _mm256_set_epi64x(kFactor1, kFactor0, kFactor1, kFactor0));
    const __m256i keyed =
        _mm256_xor_si256(_mm256_srli_epi64(x, 32), _mm256_set_epi64x(key1, key0, key1, key0));
    x = _mm256_xor_si256(_mm256_shuffle_epi32(products, _MM_SHUFFLE(0, 1, 2, 3)), keyed);
  }

  __m256i x;
};
#elif defined(MXNET_CORE_SSE2)
struct PhiloxWords {
  static constexpr Index kCounters = 1;

  void start(std::uint64_t counter) { x = _mm_set_epi64x(0, static_cast<long long>(counter)); }

  void round(std::uint32_t key0, std::uint32_t key1) {
    const __m128i products = _mm_mul_epu32(x, _mm_set_epi64x(kFactor1, kFactor0));
    const __m128i keyed = _mm_xor_si128(_mm_srli_epi64(x, 32), _mm_set_epi64x(key1, key0));
    x = _mm_xor_si128(_mm_shuffle_epi32(products, _MM_SHUFFLE(0, 1, 2, 3)), keyed);
  }

  __m128i x;
};
#else
struct PhiloxWords {
  static constexpr Index kCounters = 1;

  void start(std::uint64_t counter) { *this = {{low_word(counter), high_word(counter), 0, 0}}; }

  void round(std::uint32_t key0, std::uint32_t key1) {
    const std::uint64_t a = std::uint64_t{kFactor0} * x[0];
    const std::uint64_t b = std::uint64_t{kFactor1} * x[2];
    *this = {{high_word(b) ^ x[1] ^ key0, low_word(b), high_word(a) ^ x[3] ^ key1, low_word(a)}};
  }

  std::uint32_t x[4];
};
#endif

inline void philox(std::uint64_t seed, Index first, Index count, std::uint32_t* out) {
  auto counter = static_cast<std::uint64_t>(first / 4);
  for (Index i = 0; i < count; i += kPhiloxGroup) {
    // Several counters at once hide the multiplier's latency.
    PhiloxWords group[kPhiloxGroup / 4 / PhiloxWords::kCounters];
    for (PhiloxWords& words : group) {
      words.start(counter);
      counter += PhiloxWords::kCounters;
    }
    for (std::uint32_t round = 0; round < 10; ++round) {
      for (PhiloxWords& words : group) {
        words.round(low_word(seed) + round * 0x9E3779B9, high_word(seed) + round * 0xBB67AE85);
      }
    }
    std::memcpy(out + i, group, sizeof group);
  }
}

}  // namespace
}  // namespace mxnet::core::micro
