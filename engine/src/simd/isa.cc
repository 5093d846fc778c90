#include "simd/isa.h"

#include <array>
#include <cctype>
#include <cstdlib>
#include <string>

namespace mxnet::core::simd {

Isa isa() {
  static const Isa detected = [] {
    std::string limit;
    // oneDNN reads both names, in this order.
    for (const char* name : {"ONEDNN_MAX_CPU_ISA", "DNNL_MAX_CPU_ISA"}) {
      const char* text = std::getenv(name);
      if (limit.empty() && text != nullptr) limit = text;
    }
    for (char& letter : limit)
      letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
    return detect(limit.c_str());
  }();
  return detected;
}

const char* name_of(Isa isa) {
  constexpr std::array kNames = {"portable", "neon",        "neon_dot",    "avx2", "avx2_vnni",
                                 "avx512",   "avx512_vnni", "avx512_bf16", "amx"};
  return kNames.at(static_cast<std::size_t>(isa));
}

}  // namespace mxnet::core::simd
