#include "simd/isa.h"

namespace mxnet::core::simd {

Isa detect(const char* /*limit*/) { return Isa::kPortable; }

}  // namespace mxnet::core::simd
