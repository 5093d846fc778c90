#include "simd/avx512.h"

#include "kernels/isa/all.h"

namespace mxnet::core::micro {
namespace {

struct Pairs : Integers {
  static constexpr Isa kIsa = Isa::kAvx512;
  static constexpr Index kPerWord = 2;

  INLINED static Vector add_product(Vector sum, Vector a, Vector b) {
    return _mm512_add_epi32(sum, _mm512_madd_epi16(a, b));
  }
};

}  // namespace

Kernels avx512() { return all_kernels<Floats, Pairs>(); }

}  // namespace mxnet::core::micro
