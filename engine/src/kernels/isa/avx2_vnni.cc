#include "kernels/gemm/micro_product.h"
#include "simd/avx2.h"

namespace mxnet::core::micro {

#if defined(__AVXVNNI__) || (defined(_MSC_VER) && _MSC_VER >= 1930)
namespace {

struct Bytes : Integers {
  static constexpr Isa kIsa = Isa::kAvx2Vnni;
  static constexpr Index kPerWord = 4;

  INLINED static Vector add_product(Vector sum, Vector a, Vector b) {
    return _mm256_dpbusd_avx_epi32(sum, a, b);
  }
};

}  // namespace

IntegerKernels avx2_vnni() { return integer_kernels<Floats, Bytes>(); }
#else
// The compiler lacks AVX-VNNI.
IntegerKernels avx2_vnni() { return avx2().integers; }
#endif

}  // namespace mxnet::core::micro
