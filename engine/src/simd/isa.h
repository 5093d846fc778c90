#pragma once

namespace mxnet::core::simd {

/// The instruction sets that the core has code for. Within one architecture, a later one has the
/// vectors of those before it.
enum class Isa { kPortable, kNeon, kNeonDot, kAvx2, kAvx2Vnni, kAvx512, kAvx512Vnni, kAmx };

/// The best that this processor and system have, within ONEDNN_MAX_CPU_ISA. All dispatch goes by
/// it.
Isa isa();

const char* name_of(Isa isa);

/// For `isa`. CMake compiles it from the file of the architecture. `limit` is in upper case.
Isa detect(const char* limit);

}  // namespace mxnet::core::simd
