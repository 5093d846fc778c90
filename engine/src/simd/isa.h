#pragma once

namespace mxnet::core::simd {

/// The instruction sets that the core has code for. Within one architecture, a later one has the
/// vectors of those before it.
enum class Isa {
  kPortable,
  kNeon,
  kNeonDot,
  kAvx2,
  kAvx2Vnni,
  kAvx512,
  kAvx512Vnni,
  kAvx512Bf16,
  kAmx
};

/// The best that the CPU and the OS support, capped by ONEDNN_MAX_CPU_ISA. All dispatch uses it.
Isa isa();

const char* name_of(Isa isa);

/// Implements `isa`, in one isa_*.cc per architecture. `limit` is the cap, in upper case.
Isa detect(const char* limit);

}  // namespace mxnet::core::simd
