#include "simd/neon.h"
#include "kernels/isa/all.h"

namespace mxnet::core::micro {
namespace {

struct Pairs : Integers {
  static constexpr Isa kIsa = Isa::kNeon;
  static constexpr Index kPerWord = 2;

  INLINED static Vector add_product(Vector sum, Vector a, Vector b) {
    const int16x8_t x = vreinterpretq_s16_s32(a), y = vreinterpretq_s16_s32(b);
    const int32x4_t low = vmull_s16(vget_low_s16(x), vget_low_s16(y));
    return vaddq_s32(sum, vpaddq_s32(low, vmull_high_s16(x, y)));
  }
};

}  // namespace

Kernels neon() { return all_kernels<Floats, Pairs>(); }

}  // namespace mxnet::core::micro
