#pragma once

#include <cmath>

#include "base/simd.h"

namespace mxnet::core {

struct Spread {
  float mean;
  float deviation;
};

/// Of one row. `eps` is added to the variance.
inline Spread spread_of(const float* x, Index n, double eps) {
  const auto count = static_cast<double>(n);
  const auto mean = static_cast<float>(simd::sum(n, [=](Index i) { return x[i]; }) / count);
  const double squares = simd::sum(n, [=](Index i) { return (x[i] - mean) * (x[i] - mean); });
  return {mean, static_cast<float>(std::sqrt(squares / count + eps))};
}

}  // namespace mxnet::core
