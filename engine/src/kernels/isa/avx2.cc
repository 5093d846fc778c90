#include "simd/avx2.h"

#include "kernels/gemm/micro_sparse.h"
#include "kernels/isa/all.h"

namespace mxnet::core::micro {
namespace {

struct Pairs : Integers {
  static constexpr Isa kIsa = Isa::kAvx2;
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

}  // namespace mxnet::core::micro
