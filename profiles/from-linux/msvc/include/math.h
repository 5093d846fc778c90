#pragma once

#include_next <math.h>

#define HUGE_VALF __builtin_huge_valf()

#ifdef __cplusplus
// Wine has C's macros, where C++ wants functions.
#undef isfinite
#undef isinf
#undef isnan
#undef isnormal

extern "C++" {
template <typename Real>
bool isfinite(Real x) noexcept {
  return __builtin_isfinite(x);
}

template <typename Real>
bool isinf(Real x) noexcept {
  return __builtin_isinf(x);
}

template <typename Real>
bool isnan(Real x) noexcept {
  return __builtin_isnan(x);
}

template <typename Real>
bool isnormal(Real x) noexcept {
  return __builtin_isnormal(x);
}
}
#endif
