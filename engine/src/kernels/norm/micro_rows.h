// Microkernels that reduce over a row.
#pragma once

#include <cmath>

#include "kernels/common/micro_io.h"
#include "simd/exp.h"

namespace mxnet::core::micro {

/// The prefetch distance in a second pass: one row if rows are short, and so already in L1.
template <typename V>
INLINED Index next_row(Index count) {
  return count <= 2048 ? count : 0;
}

template <typename V>
MeanVariance mean_variance(const float* in, Index count) {
  const auto value = [&](Index at, Index lanes) { return V::load(in + at, lanes); };
  const auto mean = static_cast<float>(sum_of<V>(count, value) / static_cast<double>(count));
  const double squares = sum_of<V>(count, [&](Index at, Index lanes) {
    V::prefetch(in + at + next_row<V>(count));
    const V difference = value(at, lanes) - V::all(mean);
    return difference * difference;
  });
  return {mean, squares / static_cast<double>(count)};
}

template <typename V>
void softmax(const Softmax& work) {
  const Index count = work.count;
  const float *const in = work.in, *const mask = work.mask;
  float* const out = work.out;
  // An explicit FMA rounds the same in both passes. A plain multiply might be contracted with the
  // later subtraction, and so exceed the maximum.
  const auto value = [&, scale = V::all(work.scale)](Index at, Index lanes) {
    return fma(V::load(in + at, lanes), scale, mask != nullptr ? V::load(mask + at, lanes) : V{});
  };
  const V tops =
      fold(0, count, V::all(kLowest), value, [](const V& a, const V& b) { return a.at_least(b); });
  const V top = V::all(tops.top()), factor = V::all(work.inverse_temperature);
  const double total = sum_of<V>(count, [&, log = work.log](Index at, Index lanes) {
    V::prefetch(in + at + next_row<V>(count));
    const V exponent = (value(at, lanes) - top) * factor, weight = exp_nonpositive(exponent);
    (log ? exponent : weight).store(out + at, lanes);
    return weight;
  });
  const V share = V::all(work.log ? 1 : static_cast<float>(1 / total));
  const V shift = V::all(work.log ? static_cast<float>(-std::log(total)) : 0);
  for_each_vector<V>(count, [&](Index at, Index lanes) {
    fma(V::load(out + at, lanes), share, shift).store(out + at, lanes);
  });
}

}  // namespace mxnet::core::micro
