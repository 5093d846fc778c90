#include <string_view>

#include "simd/isa.h"

#ifdef __linux__
#include <sys/auxv.h>
#endif

namespace mxnet::core::simd {

Isa detect(const char* limit) {
#if defined(__ARM_FEATURE_DOTPROD)
  const bool has_dot_products = true;
#elif defined(__linux__)
  const bool has_dot_products = (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
#else
  const bool has_dot_products = false;
#endif
  // ASIMD is oneDNN's name for plain NEON.
  return has_dot_products && std::string_view(limit) != "ASIMD" ? Isa::kNeonDot : Isa::kNeon;
}

}  // namespace mxnet::core::simd
