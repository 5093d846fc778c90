#include "kernels/gemm/micro_product.h"
#include "simd/avx512.h"

namespace mxnet::core::micro {

// cl.exe has these intrinsics under every /arch.
#if defined(__AVX512BF16__) || (defined(_MSC_VER) && !defined(__clang__))
namespace {

template <typename To, typename From>
INLINED To same_bits(From from) {
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

struct Bfloat16Words : FloatWords<Floats> {
  INLINED static Floats add_product(Floats sum, Floats a, Floats b) {
    return {_mm512_dpbf16_ps(sum.v, same_bits<__m512bh>(a.v), same_bits<__m512bh>(b.v))};
  }
};

INLINED __m512i rounded(Floats first, Floats second) {
  return same_bits<__m512i>(_mm512_cvtne2ps_pbh(second.v, first.v));
}

void narrow(Index rows, Index columns, const float* in, Index in_row, float* out, Index out_row) {
  constexpr Index kLanes = Floats::kLanes;
  if (in_row == columns && 2 * out_row == columns) {
    columns *= rows;
    rows = 1;
  }
  const Index left = columns % (2 * kLanes), whole = columns - left;
  const Index low = left < kLanes ? left : kLanes;
  for (Index i = 0; i < rows; ++i, in += in_row, out += out_row) {
    for (Index at = 0; at < whole; at += 2 * kLanes)
      _mm512_storeu_si512(out + at / 2,
                          rounded(Floats::load(in + at), Floats::load(in + at + kLanes)));
    if (left == 0) continue;
    const __m512i last =
        rounded(Floats::load(in + whole, low), Floats::load(in + whole + low, left - low));
    _mm512_mask_storeu_epi32(out + whole / 2, Floats::first((left + 1) / 2), last);
  }
}

void pair_rows(Index rows, Index width, const float* in, float* out) {
  const __m512i lanes = _mm512_set_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
  const __m512i order = _mm512_add_epi32(_mm512_add_epi32(lanes, _mm512_slli_epi32(lanes, 16)),
                                         _mm512_set1_epi32(16 << 16));
  for (Index i = 0; i < rows; i += 2, in += 2 * width, out += width) {
    for (Index at = 0; at < width; at += Floats::kLanes) {
      const Floats lower = i + 1 < rows ? Floats::load(in + width + at) : Floats::all(0);
      _mm512_storeu_si512(out + at,
                          _mm512_permutexvar_epi16(order, rounded(Floats::load(in + at), lower)));
    }
  }
}

}  // namespace

const Bfloat16Kernels* avx512_bf16() {
  static constexpr Bfloat16Kernels kKernels = {multiply<Floats, Bfloat16Words>, narrow, pair_rows};
  return &kKernels;
}
#else
const Bfloat16Kernels* avx512_bf16() { return nullptr; }
#endif

}  // namespace mxnet::core::micro
