#pragma once

#include <cmath>

#include "kernels/common/microkernels.h"

namespace mxnet::core {

struct MeanDeviation {
  float mean;
  float deviation;
};

/// The mean and standard deviation of one row. `eps` is added to the variance.
inline MeanDeviation mean_deviation(const float* x, micro::Index n, double eps) {
  const auto [mean, variance] = micro::kernels().mean_variance(x, n);
  return {mean, static_cast<float>(std::sqrt(variance + eps))};
}

}  // namespace mxnet::core
