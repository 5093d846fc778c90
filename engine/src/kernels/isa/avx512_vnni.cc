#include "kernels/gemm/micro_product.h"
#include "simd/avx512.h"

namespace mxnet::core::micro {
namespace {

struct Bytes : Integers {
  static constexpr Isa kIsa = Isa::kAvx512Vnni;
  static constexpr Index kPerWord = 4;

  INLINED static Vector add_product(Vector sum, Vector a, Vector b) {
    return _mm512_dpbusd_epi32(sum, a, b);
  }
};

}  // namespace

IntegerKernels avx512_vnni() { return integer_kernels<Floats, Bytes>(); }

}  // namespace mxnet::core::micro
