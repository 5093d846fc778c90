#include "kernels/common/microkernels.h"

namespace mxnet::core::micro {
namespace {

using simd::Isa;

Kernels kernels_for([[maybe_unused]] Isa isa) {
#if defined(MXNET_CORE_X86_64)
  Kernels table = isa >= Isa::kAvx512 ? avx512() : isa >= Isa::kAvx2 ? avx2() : portable();
  if (isa == Isa::kAvx2Vnni) table.integers = avx2_vnni();
  if (isa >= Isa::kAvx512Vnni) table.integers = avx512_vnni();
  if (isa >= Isa::kAvx512Bf16) add_avx512_bf16(table);
  if (table.bfloat16 != nullptr) table.integers.isa = Isa::kAvx512Bf16;
  if (isa == Isa::kAmx) table.integers = amx();
#elif defined(MXNET_CORE_ARM64)
  Kernels table = neon();
  if (isa == Isa::kNeonDot) table.integers = neon_dot();
#else
  const Kernels table = portable();
#endif
  return table;
}

}  // namespace

const Kernels& kernels() {
  static const Kernels table = kernels_for(simd::isa());
  return table;
}

Index cache_bytes() { return Index{kernels().lanes < 16 ? 512 : 1024} << 10; }

}  // namespace mxnet::core::micro
