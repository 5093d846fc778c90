#include "tiles/vectors/avx512.h"

#include "tiles/loops/all.h"

namespace mxnet::core::tiles {
namespace {

struct Pairs : Integers {
  static constexpr Index kPerWord = 2;

  INLINED static Vector add_product(Vector sum, Vector a, Vector b) {
    return _mm512_add_epi32(sum, _mm512_madd_epi16(a, b));
  }
};

}  // namespace

Kernels avx512() { return all_kernels<Floats, Pairs>(); }

}  // namespace mxnet::core::tiles
