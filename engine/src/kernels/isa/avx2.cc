#include "tiles/vectors/avx2.h"

#include "tiles/loops/all.h"
#include "tiles/loops/sparse.h"

namespace mxnet::core::tiles {
namespace {

struct Pairs : Integers {
  static constexpr Index kPerWord = 2;

  INLINED static Vector add_product(Vector sum, Vector a, Vector b) {
    return _mm256_add_epi32(sum, _mm256_madd_epi16(a, b));
  }
};

}  // namespace

Kernels avx2() {
  Kernels kernels = all_kernels<Floats, Pairs>();
  kernels.sparse_product = multiply_sparse<Floats>;
  kernels.integers.winograd = integer_winograd();
  kernels.integers.for_small_data = short_sums(false);
  kernels.integers.for_centred_data = short_sums(true);
  return kernels;
}

}  // namespace mxnet::core::tiles
