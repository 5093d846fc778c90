// Products of bytes with SDOT. Both its factors are signed, and the data is not. So 128 is taken
// off the data, and each sum starts from 128 times the total of its weights.
#include "kernels/gemm/micro_product.h"
#include "simd/neon.h"

namespace mxnet::core::micro {

#ifdef __ARM_FEATURE_DOTPROD
namespace {

struct Bytes : Integers {
  static constexpr Isa kIsa = Isa::kNeonDot;
  static constexpr Index kPerWord = 4;
  static constexpr bool kSignedData = true;

  INLINED static Vector all(const char* from) {
    return veorq_s32(Integers::all(from), vreinterpretq_s32_u8(vdupq_n_u8(128)));
  }
  INLINED static Vector add_product(Vector sum, Vector a, Vector b) {
    return vdotq_s32(sum, vreinterpretq_s8_s32(a), vreinterpretq_s8_s32(b));
  }
};

void multiply_bytes(const Product& work) {
  std::int32_t first_sums[Floats::kPanelVectors * Floats::kLanes];
  const Bytes::Vector ones = vreinterpretq_s32_s8(vdupq_n_s8(1));
  for (Index column = 0; column < work.columns; column += Floats::kLanes) {
    Bytes::Vector totals = Bytes::zero();
    const char* b = work.b + column * 4;
    for (Index run = 0; run < work.run_count; ++run, b += work.b_gap) {
      for (Index word = 0; word < work.depth; ++word, b += work.b_row)
        totals = Bytes::add_product(totals, ones, Bytes::load(b));
    }
    Bytes::store(vshlq_n_s32(totals, 7), first_sums + column);
  }
  Product shifted = work;
  shifted.first_sums = reinterpret_cast<const char*>(first_sums);
  multiply<Floats, Bytes>(shifted);
}

}  // namespace

IntegerKernels neon_dot() {
  IntegerKernels kernels = integer_kernels<Floats, Bytes>();
  kernels.product = multiply_bytes;
  return kernels;
}
#else
// The compiler does not have these instructions.
IntegerKernels neon_dot() { return neon().integers; }
#endif

}  // namespace mxnet::core::micro
