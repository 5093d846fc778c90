#include <algorithm>
#include <array>
#include <string_view>

#include "simd/isa.h"

#ifdef _MSC_VER
#include <intrin.h>
#else
#include <cpuid.h>
#endif
#ifdef __linux__
#include <sys/syscall.h>
#include <unistd.h>
#endif

namespace mxnet::core::simd {
namespace {

enum Register { kEax, kEbx, kEcx, kEdx };

unsigned identify(int leaf, int part, Register which) {
  std::array<int, 4> registers{};
#ifdef _MSC_VER
  __cpuidex(registers.data(), leaf, part);
#else
  __cpuid_count(leaf, part, registers[kEax], registers[kEbx], registers[kEcx], registers[kEdx]);
#endif
  return static_cast<unsigned>(registers[which]);
}

// XCR0: the register state that the OS saves on a context switch.
unsigned saved_state() {
#ifdef _MSC_VER
  return static_cast<unsigned>(_xgetbv(0));
#else
  unsigned low = 0, high = 0;
  __asm__("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  return low;
#endif
}

bool has(unsigned flags, std::initializer_list<unsigned> bits) {
  return std::all_of(bits.begin(), bits.end(), [=](unsigned bit) { return flags >> bit & 1U; });
}

// On Linux a process must request permission to use AMX. Other systems fall back to VNNI.
bool may_use_tiles() {
#ifdef __linux__
  constexpr int kRequestPermission = 0x1023, kTileData = 18;
  return has(identify(7, 0, kEdx), {24, 25}) && has(saved_state(), {17, kTileData}) &&
         syscall(SYS_arch_prctl, kRequestPermission, kTileData) == 0;
#else
  return false;
#endif
}

}  // namespace

Isa detect(const char* limit) {
  const std::string_view most = limit;
  // FMA, XGETBV and AVX; their registers; and AVX2.
  if (most == "SSE41" || most == "AVX" || identify(0, 0, kEax) < 7 ||
      !has(identify(1, 0, kEcx), {12, 27, 28}) || !has(saved_state(), {1, 2}) ||
      !has(identify(7, 0, kEbx), {5})) {
    return Isa::kPortable;
  }
#ifdef _MSC_VER
  // /arch:AVX2 also allows BMI1 and BMI2, which a virtual machine may hide.
  if (!has(identify(7, 0, kEbx), {3, 8})) return Isa::kPortable;
#endif
  // AVX-512's F, DQ, BW and VL.
  const bool wide = most.rfind("AVX2", 0) != 0 && has(saved_state(), {5, 6, 7}) &&
                    has(identify(7, 0, kEbx), {16, 17, 30, 31});
  if (!wide) {
    const bool vnni = identify(7, 0, kEax) > 0 && has(identify(7, 1, kEax), {4});
    return vnni && most != "AVX2" && most != "AVX512_CORE" ? Isa::kAvx2Vnni : Isa::kAvx2;
  }
  if (most == "AVX512_CORE" || !has(identify(7, 0, kEcx), {11})) return Isa::kAvx512;
  if (most == "AVX512_CORE_VNNI" || identify(7, 0, kEax) == 0 || !has(identify(7, 1, kEax), {5}))
    return Isa::kAvx512Vnni;
  const bool below_amx = most.rfind("AVX", 0) == 0 && most.find("AMX") == std::string_view::npos;
  return !below_amx && may_use_tiles() ? Isa::kAmx : Isa::kAvx512Bf16;
}

}  // namespace mxnet::core::simd
