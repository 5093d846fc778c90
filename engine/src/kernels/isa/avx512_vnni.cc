#include "tiles/loops/product.h"
#include "tiles/vectors/avx512.h"

namespace mxnet::core::tiles {
namespace {

struct Bytes : Integers {
  static constexpr Index kPerWord = 4;

  INLINED static Vector add_product(Vector sum, Vector a, Vector b) {
    return _mm512_dpbusd_epi32(sum, a, b);
  }
};

}  // namespace

IntegerKernels avx512_vnni() { return integer_kernels<Floats, Bytes>(); }

}  // namespace mxnet::core::tiles
