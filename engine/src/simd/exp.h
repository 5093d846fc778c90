// The exponential function, for the kernels that cannot afford a call into MKL.
#pragma once

#include "simd/vector.h"

namespace mxnet::core::simd {

/// The coefficients are from the highest power down.
template <typename V, int kCount>
INLINED V polynomial(V x, const float (&coefficients)[kCount]) {
  V sum = V::all(coefficients[0]);
  UNROLLED for (int i = 1; i < kCount; ++i) sum = fma(sum, x, V::all(coefficients[i]));
  return sum;
}

// The best fit to 2^f for |f| <= 1/2, within 2e-8.
constexpr float kPowerFit[] = {
    1.53533639e-4F, 1.33988776e-3F, 9.61843738e-3F, 5.55033246e-2F, 0.240226479F, 0.693147203F, 1};
// Adding this rounds to an integer n, and leaves the biased exponent of 2^n in the lowest bits.
constexpr float kRounding = 0x1.8p23F + 127;

/// 2^x for x <= 0. Subnormal results are flushed to zero.
template <typename V>
INLINED V exp2_nonpositive(V x) {
  const V shifted = x + V::all(kRounding), whole = shifted - V::all(kRounding);
  const V power = polynomial(x - whole, kPowerFit) * shifted.low_bits_as_exponent();
  return power.zero_where_less(x, V::all(-126));
}

/// e^x for x <= 0. It uses Cody-Waite range reduction, since x / ln 2 in float loses precision far
/// below zero.
template <typename V>
INLINED V exp_nonpositive(V x) {
  const V per_ln2 = V::all(1.44269504F);
  const V shifted = fma(x, per_ln2, V::all(kRounding)), whole = shifted - V::all(kRounding);
  const V rest = fma(whole, V::all(2.12194440e-4F), fma(whole, V::all(-0.693359375F), x));
  const V power = polynomial(rest * per_ln2, kPowerFit) * shifted.low_bits_as_exponent();
  return power.zero_where_less(x, V::all(-87.3F));
}

}  // namespace mxnet::core::simd
