// <mshadow/tensor.h>, in a form that MinGW compiles too.
#pragma once

// mshadow assumes POSIX on every compiler but MSVC. These shims supply what MinGW lacks, inside the
// namespaces that call them, so that nothing else is affected.
#ifdef __MINGW32__
#include <malloc.h>

#include <cerrno>
#include <cstddef>
#include <ctime>

namespace dmlc {
// An object, so that it is not ambiguous where MinGW does declare the function.
inline constexpr auto localtime_r = [](const std::time_t* time, std::tm* result) {
  return localtime_s(result, time) == 0 ? result : nullptr;
};
}  // namespace dmlc

namespace mshadow::packet {
inline int posix_memalign(void** result, std::size_t alignment, std::size_t size) {
  *result = _aligned_malloc(size, alignment);
  return *result != nullptr ? 0 : ENOMEM;
}

inline void free(void* memory) { _aligned_free(memory); }
}  // namespace mshadow::packet
#endif

#include <mshadow/tensor.h>
