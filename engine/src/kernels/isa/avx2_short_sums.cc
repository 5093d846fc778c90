// ShortSums for AVX2, on vpmaddubsw: it multiplies uint8 by int8, and adds pairs with saturation.
#include "kernels/eltwise/micro_elements.h"
#include "kernels/gemm/micro_product.h"
#include "simd/avx2.h"

namespace mxnet::core::micro {
namespace {

using Vector = Integers::Vector;
using LargeGroup = ShortSums::LargeGroup;
constexpr Index kVectorBytes = 32, kPanel = Floats::kPanelVectors * Floats::kLanes;
constexpr int kShortRows = 3;

// A scheduling barrier. Without it, GCC hoists all the multiplications and spills registers.
INLINED Vector in_order(Vector value) {
#ifdef __GNUC__
  __asm__ volatile("" : "+x"(value));
#endif
  return value;
}

/// The loops for groups of kGroup words, and panels of kVectors vectors.
template <bool kCentred, int kGroup, int kVectors>
struct Grouped {
  template <int kRows>
  INLINED static void add(const char* const (&a)[kRows], Index at, const char* b,
                          Vector (&sums)[kRows][kVectors]) {
    Vector shorts[kRows][kVectors];
    UNROLLED for (Index word = 0; word < kGroup; ++word) {
      Vector weights[kVectors];
      UNROLLED for (int j = 0; j < kVectors; ++j, b += kVectorBytes) weights[j] = Integers::load(b);
      UNROLLED for (int i = 0; i < kRows; ++i) {
        const Vector data = Integers::all(a[i] + at + word * 4);
        UNROLLED for (int j = 0; j < kVectors; ++j) {
          const Vector pairs = kCentred ? _mm256_maddubs_epi16(weights[j], data)
                                        : _mm256_maddubs_epi16(data, weights[j]);
          shorts[i][j] = in_order(word == 0 ? pairs : _mm256_add_epi16(shorts[i][j], pairs));
        }
      }
    }
    UNROLLED for (int i = 0; i < kRows; ++i) {
      UNROLLED for (int j = 0; j < kVectors; ++j) {
        const Vector wide = _mm256_madd_epi16(shorts[i][j], _mm256_set1_epi16(1));
        sums[i][j] = in_order(_mm256_add_epi32(sums[i][j], wide));
      }
    }
  }

  template <int kRows>
  INLINED static void tile(const Product& work, Index top, const char*& ahead,
                           Index prefetch_step) {
    const char* a[kRows];
    Vector sums[kRows][kVectors];
    UNROLLED for (int i = 0; i < kRows; ++i) {
      a[i] = row_of<Floats>(work, top + i);
      UNROLLED for (Vector& sum : sums[i]) sum =
          kCentred ? Integers::all(a[i] - 4) : Integers::zero();
    }
    const char* b = work.b;
    for (const Index* run = work.runs; run != work.runs + work.run_count; ++run) {
      Index at = *run;
      const Index end = at + work.depth * 4;
      do {
        add(a, at, b, sums);
        Floats::prefetch_l2(ahead);
        ahead += prefetch_step;
        b += kVectorBytes * kGroup * kVectors;
        at += Index{4} * kGroup;
      } while (at != end);
    }
    std::int32_t* const c = static_cast<std::int32_t*>(work.c) + top * kPanel;
    UNROLLED for (int i = 0; i < kRows; ++i) {
      UNROLLED for (int j = 0; j < kVectors; ++j) {
        Integers::store(sums[i][j], c + i * kPanel + j * Floats::kLanes);
      }
    }
  }

  NOT_INLINED static void multiply(const Product& work) {
    const Index tiles = (work.rows + kShortRows - 1) / kShortRows;
    const Index even = work.ahead_bytes * kGroup / (tiles * work.run_count * work.depth);
    const Index prefetch_step = even < 64 ? even : 64;
    const char* ahead = prefetch_step != 0 ? work.ahead : work.b;
    Index top = 0;
    for (; top + kShortRows <= work.rows; top += kShortRows)
      tile<kShortRows>(work, top, ahead, prefetch_step);
    if (work.rows - top == 2) tile<2>(work, top, ahead, prefetch_step);
    if (work.rows - top == 1) tile<1>(work, top, ahead, prefetch_step);
  }

  /// Replaces a group's 16-bit sum in the accumulators with its exact sum.
  INLINED static void correct(const LargeGroup& one, const char* b, std::int32_t* c) {
    Vector made[1][kVectors], exact[kVectors];
    fill_tile(made, Integers::zero());
    const char* const rows[] = {one.a};
    add(rows, 0, b, made);
    UNROLLED for (int j = 0; j < kVectors; ++j) {
      exact[j] = Integers::load(reinterpret_cast<const char*>(c + j * Floats::kLanes));
    }
    const Vector low = _mm256_set1_epi16(0xFF);
    const Vector zero = kCentred ? _mm256_set1_epi16(one.zero) : Integers::zero();
    // A centred byte may have wrapped around.
    const auto whole = [&](Vector bytes) {
      return _mm256_sub_epi16(_mm256_and_si256(_mm256_add_epi16(bytes, zero), low), zero);
    };
    const auto upper = [](Vector bytes) {
      return kCentred ? _mm256_srli_epi16(bytes, 8) : _mm256_srai_epi16(bytes, 8);
    };
    UNROLLED for (Index word = 0; word < kGroup; ++word) {
      const Vector data = Integers::all(one.a + word * 4);
      const Vector even = whole(data), odd = whole(_mm256_srli_epi16(data, 8));
      UNROLLED for (int j = 0; j < kVectors; ++j, b += kVectorBytes) {
        const Vector weights = Integers::load(b);
        const Vector first = _mm256_madd_epi16(even, upper(_mm256_slli_epi16(weights, 8)));
        const Vector second = _mm256_madd_epi16(odd, upper(weights));
        exact[j] = _mm256_add_epi32(exact[j], _mm256_add_epi32(first, second));
      }
    }
    UNROLLED for (int j = 0; j < kVectors; ++j) {
      Integers::store(_mm256_sub_epi32(exact[j], made[0][j]), c + j * Floats::kLanes);
    }
  }
};

template <typename Body>
INLINED void with_group(const Product& work, const Body& body) {
  work.group == 4 ? body(Constant<4>()) : with_count<2>(work.group, body);
}

template <bool kCentred, typename Body>
INLINED void with_loops(const Product& work, const Body& body) {
  with_group(work, [&](auto group) {
    constexpr int kGroup = decltype(group)::kIs;
    work.columns > Floats::kLanes ? body(Grouped<kCentred, kGroup, 2>())
                                  : body(Grouped<kCentred, kGroup, 1>());
  });
}

template <bool kCentred>
void multiply_bytes(const Product& work) {
  with_loops<kCentred>(work, [&](auto loops) { decltype(loops)::multiply(work); });
}

template <bool kCentred>
const LargeGroup* correct(const Product& work, Index top, const LargeGroup* list,
                          const LargeGroup* end) {
  with_loops<kCentred>(work, [&, b = work.b, b_row = work.b_row, c = work.c](auto loops) {
    for (const Index below = top + work.rows; list != end && list->row < below; ++list) {
      decltype(loops)::correct(*list, b + list->word * b_row,
                               static_cast<std::int32_t*>(c) + (list->row - top) * kPanel);
    }
  });
  return list;
}

/// Sums the input bytes that feed each of a group's two 16-bit accumulators, into its first word.
template <int kGroup>
INLINED Vector totals_of(Vector words) {
  Vector totals = _mm256_maddubs_epi16(words, _mm256_set1_epi8(1));
  if constexpr (kGroup >= 2) totals = _mm256_add_epi16(totals, _mm256_srli_epi64(totals, 32));
  if constexpr (kGroup >= 4) totals = _mm256_add_epi16(totals, _mm256_srli_si256(totals, 8));
  return totals;
}

/// A bit mask of the groups, among eight words, that may overflow. Weights are at most 127 in
/// magnitude, or 255 if centred.
template <bool kCentred, int kGroup>
INLINED std::uint64_t large_groups(Vector words, Vector zero) {
  const Vector totals = kCentred
                            ? _mm256_max_epi16(totals_of<kGroup>(_mm256_subs_epu8(words, zero)),
                                               totals_of<kGroup>(_mm256_subs_epu8(zero, words)))
                            : totals_of<kGroup>(words);
  const Vector over = _mm256_cmpgt_epi16(totals, _mm256_set1_epi16(kCentred ? 127 : 32767 / 127));
  const Vector either = _mm256_or_si256(over, _mm256_slli_epi32(over, 16));
  const auto bits = static_cast<unsigned>(_mm256_movemask_ps(_mm256_castsi256_ps(either)));
  return bits & (kGroup == 1 ? 0xFFU : kGroup == 2 ? 0x55U : 0x11U);
}

template <bool kCentred, int kGroup>
LargeGroup* find_in_row(const Product& work, const ShortSums::Centred& copy, Index row,
                        LargeGroup* list) {
  const Index depth = work.depth;
  const int zero =
      kCentred ? _mm_cvtss_si32(_mm_set_ss(copy.quants[row * copy.quant_step].zero_point)) & 255
               : 0;
  const Vector zeros = _mm256_set1_epi8(static_cast<char>(zero));
  char* const centred = kCentred ? copy.a + row * copy.a_row : nullptr;
  Vector total = Integers::zero();
  for (Index run = 0; run < work.run_count; ++run) {
    const char* const a = row_of<Floats>(work, row) + work.runs[run];
    const char* const read = kCentred ? centred + run * depth * 4 : a;
    // Collect a mask of 64 words first, since a branch per word would be mispredicted.
    for (Index first = 0; first < depth; first += 64) {
      std::uint64_t bits = 0;
      for_each_vector<Floats>(depth - first < 64 ? depth - first : 64, [&](Index at, Index lanes) {
        const Floats given = Floats::load(reinterpret_cast<const float*>(a) + first + at, lanes);
        Vector words = _mm256_castps_si256(given.v);
        if constexpr (kCentred) {
          total = _mm256_add_epi64(total, _mm256_sad_epu8(words, Integers::zero()));
          words = _mm256_castps_si256(given.first_or(lanes, {_mm256_castsi256_ps(zeros)}).v);
          Integers::store(_mm256_sub_epi8(words, zeros),
                          reinterpret_cast<std::int32_t*>(centred) + run * depth + first + at);
        }
        bits |= large_groups<kCentred, kGroup>(words, zeros) << at;
      });
      for (; bits != 0; bits &= bits - 1) {
        const Index word = first + Floats::lowest_bit(bits);
        *list++ = {read + word * 4, static_cast<std::int32_t>(row),
                   static_cast<std::int32_t>(run * depth + word), static_cast<std::int16_t>(zero)};
      }
    }
  }
  if constexpr (kCentred) {
    Index parts[4];
    std::memcpy(parts, &total, sizeof parts);
    const Index sum = parts[0] + parts[1] + parts[2] + parts[3] - work.run_count * depth * 4 * zero;
    // The row's initial accumulator, which cancels the weights' offset of 128. It may wrap around.
    const auto start = static_cast<std::uint32_t>(-128 * sum);
    std::memcpy(centred - 4, &start, sizeof start);
  }
  return list;
}

template <bool kCentred>
LargeGroup* find(const Product& work, const ShortSums::Centred& copy, LargeGroup* list) {
  with_group(work, [&](auto group) {
    for (Index row = 0; row < work.rows; ++row)
      list = find_in_row<kCentred, decltype(group)::kIs>(work, copy, row, list);
  });
  return list;
}

template <bool kCentred>
constexpr ShortSums kShortSums = {kCentred, find<kCentred>, correct<kCentred>};

template <bool kCentred>
constexpr IntegerKernels kKernels = {
    Isa::kAvx2,           4, Index{10} * kShortRows, 1, 1, multiply_bytes<kCentred>, nullptr,
    &kShortSums<kCentred>};

}  // namespace

const IntegerKernels* short_sums(bool centres) {
  return centres ? &kKernels<true> : &kKernels<false>;
}

}  // namespace mxnet::core::micro
