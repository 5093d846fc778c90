#pragma once

#include <cmath>

#include "tiles/best.h"

namespace mxnet::core {

struct Spread {
  float mean;
  float deviation;
};

/// Of one row. `eps` is added to the variance.
inline Spread spread_of(const float* x, tiles::Index n, double eps) {
  const auto [mean, variance] = tiles::best().scatter(x, n);
  return {mean, static_cast<float>(std::sqrt(variance + eps))};
}

}  // namespace mxnet::core
