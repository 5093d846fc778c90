// cl.exe has these intrinsics under every /arch.
#if defined(__AVX512BF16__) || (defined(_MSC_VER) && !defined(__clang__))
#define MXNET_CORE_BFLOAT16
#endif

#include "kernels/conv/micro_depthwise.h"
#include "kernels/eltwise/micro_elements.h"
#include "kernels/gemm/micro_product.h"
#include "simd/avx512.h"

namespace mxnet::core::micro {

#ifdef MXNET_CORE_BFLOAT16
namespace {

struct Bfloat16Words : FloatWords<Floats> {
  INLINED static Floats add_product(Floats sum, Floats a, Floats b) {
    return {_mm512_dpbf16_ps(sum.v, same_bits<__m512bh>(a.v), same_bits<__m512bh>(b.v))};
  }
};

// Rows of three, as in an RGB image, are rounded eight at a time. Returns how many were.
Index narrow_triples(Index rows, const float* in, float* out) {
  const auto spread = [](const float* from) {
    return Floats{_mm512_maskz_expand_ps(0x7777, Floats::load(from, 12).v)};
  };
  Index i = 0;
  for (; i + 8 <= rows; i += 8)
    _mm512_storeu_si512(out + 2 * i, rounded(spread(in + 3 * i), spread(in + 3 * i + 12)));
  return i;
}

void narrow(Index rows, Index columns, const float* in, Index in_row, float* out, Index out_row) {
  constexpr Index kLanes = Floats::kLanes;
  if (in_row == columns && 2 * out_row == columns) {
    columns *= rows;
    rows = 1;
  }
  if (columns == 3 && in_row == 3 && out_row == 2) {
    const Index done = narrow_triples(rows, in, out);
    rows -= done;
    in += 3 * done;
    out += 2 * done;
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

void add_avx512_bf16(Kernels& table) {
  static constexpr Bfloat16Kernels kKernels = {multiply<Floats, Bfloat16Words>, narrow, pair_rows};
  table.bfloat16 = &kKernels;
  table.map = map<Floats>;
  table.chain = chain<Floats>;
  table.depthwise = depthwise<Floats>;
}
#else
void add_avx512_bf16(Kernels& /*table*/) {}
#endif

}  // namespace mxnet::core::micro
