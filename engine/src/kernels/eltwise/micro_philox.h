#include "kernels/philox.h"

#include <array>
#include <cstring>

// cl.exe has SSE2 on x64, but no macro for it.
#if defined(__SSE2__) || defined(_M_X64)
#define MXNET_CORE_SSE2
#include <immintrin.h>
#endif

#include "base/simd.h"

namespace mxnet::core {
namespace {

constexpr std::uint32_t kFactor0 = 0xD2511F53;
constexpr std::uint32_t kFactor1 = 0xCD9E8D57;

std::uint32_t low(std::uint64_t x) { return static_cast<std::uint32_t>(x); }
std::uint32_t high(std::uint64_t x) { return static_cast<std::uint32_t>(x >> 32U); }

// The four words of one counter. Compilers do not find the vector form themselves.
#ifdef MXNET_CORE_SSE2
struct Words {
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
struct Words {
  static constexpr Index kCounters = 1;

  void start(std::uint64_t counter) { x = {low(counter), high(counter), 0, 0}; }

  void round(std::uint32_t key0, std::uint32_t key1) {
    const std::uint64_t a = std::uint64_t{kFactor0} * x[0];
    const std::uint64_t b = std::uint64_t{kFactor1} * x[2];
    x = {high(b) ^ x[1] ^ key0, low(b), high(a) ^ x[3] ^ key1, low(a)};
  }

  std::array<std::uint32_t, 4> x;
};
#endif

#if defined(__x86_64__) && defined(__linux__)
#define MXNET_CORE_WIDE_WORDS
struct WideWords {
  static constexpr Index kCounters = 2;

  __attribute__((target("avx2"))) void start(std::uint64_t counter) {
    x = _mm256_set_epi64x(0, static_cast<long long>(counter) + 1, 0,
                          static_cast<long long>(counter));
  }

  __attribute__((target("avx2"))) void round(std::uint32_t key0, std::uint32_t key1) {
    const __m256i products =
        _mm256_mul_epu32(x, _mm256_set_epi64x(kFactor1, kFactor0, kFactor1, kFactor0));
    const __m256i keyed =
        _mm256_xor_si256(_mm256_srli_epi64(x, 32), _mm256_set_epi64x(key1, key0, key1, key0));
    x = _mm256_xor_si256(_mm256_shuffle_epi32(products, _MM_SHUFFLE(0, 1, 2, 3)), keyed);
  }

  __m256i x;
};
#endif

template <typename Some>
void draw(std::uint64_t seed, Index first, Index count, std::uint32_t* out) {
  auto counter = static_cast<std::uint64_t>(first / 4);
  for (Index i = 0; i < count; i += kPhiloxGroup) {
    // Several counters at once hide the multiplier's latency.
    std::array<Some, kPhiloxGroup / 4 / Some::kCounters> group;
    for (Some& words : group) {
      words.start(counter);
      counter += Some::kCounters;
    }
    for (std::uint32_t round = 0; round < 10; ++round) {
      for (Some& words : group) {
        words.round(low(seed) + round * 0x9E3779B9, high(seed) + round * 0xBB67AE85);
      }
    }
    std::memcpy(out + i, group.data(), sizeof group);
  }
}

}  // namespace

void philox_words(std::uint64_t seed, Index first, Index count, std::uint32_t* out) {
#ifdef MXNET_CORE_WIDE_WORDS
  if (tiles::best().lanes >= 8)
    return simd::run_with_avx2([=] { draw<WideWords>(seed, first, count, out); });
#endif
  draw<Words>(seed, first, count, out);
}

}  // namespace mxnet::core
