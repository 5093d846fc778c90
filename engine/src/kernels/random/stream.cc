#include "kernels/random/stream.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/common/microkernels.h"
#include "kernels/eltwise/blocks.h"
#include "kernels/eltwise/special.h"

namespace mxnet::core {
namespace {

constexpr double kUndefined = std::numeric_limits<double>::quiet_NaN();

}  // namespace

void RandomStream::refill() {
  micro::kernels().philox(seed_, position_, kBatch, words_.data());
  position_ += kBatch;
  words_left_ = kBatch;
}

Index RandomStream::below(Index count) {
  const std::uint64_t high = word();
  return static_cast<Index>((high << 32U | word()) % static_cast<std::uint64_t>(count));
}

double RandomStream::exponential() {
  if (logs_left_ == 0) {
    // The largest float below 1 keeps the result positive.
    for (float& one : logs_) one = std::min(static_cast<float>(uniform()), 1 - 0x1p-24F);
    apply_unary(Unary::kLog, kBatch, logs_.data(), logs_.data());
    logs_left_ = kBatch;
  }
  return -logs_[--logs_left_];
}

// The Box-Muller transform.
double RandomStream::normal() {
  if (normals_left_ == 0) {
    float *const cosines = normals_.data(), *const sines = cosines + kBatch;
    for (std::size_t i = 0; i < kBatch; ++i) sines[i] = static_cast<float>(2 * kPi * uniform());
    apply_unary(Unary::kCos, kBatch, sines, cosines);
    apply_unary(Unary::kSin, kBatch, sines, sines);
    for (std::size_t i = 0; i < kBatch; ++i) {
      const float radius = std::sqrt(static_cast<float>(2 * exponential()));
      cosines[i] *= radius;
      sines[i] *= radius;
    }
    normals_left_ = normals_.size();
  }
  return normals_[--normals_left_];
}

// Marsaglia and Tsang, "A simple method for generating gamma variables".
double RandomStream::gamma(double shape) {
  if (!(shape > 0) || std::isinf(shape)) return shape >= 0 ? shape : kUndefined;
  if (shape < 1) {
    const double larger = gamma(shape + 1);
    return larger * std::exp(-exponential() / shape);
  }
  const double centre = shape - 1.0 / 3, spread = 1 / std::sqrt(9 * centre);
  for (;;) {
    const double x = normal(), root = 1 + spread * x, cube = root * root * root, u = uniform();
    if (root <= 0) continue;
    if (u < 1 - 0.0331 * x * x * x * x ||
        std::log(u) < x * x / 2 + centre * (1 - cube + std::log(cube)))
      return centre * cube;
  }
}

// Inversion for a small mean, and otherwise Hoermann's transformed rejection (PTRS).
double RandomStream::poisson(double mean) {
  if (!(mean > 0) || std::isinf(mean)) return mean >= 0 ? mean : kUndefined;
  if (mean < 10) {
    double count = 0, term = std::exp(-mean), left = uniform() - term;
    while (left > 0 && term > 0) {
      term *= mean / ++count;
      left -= term;
    }
    return count;
  }
  const double b = 0.931 + 2.53 * std::sqrt(mean), a = 0.02483 * b - 0.059;
  for (;;) {
    const double u = uniform() - 0.5, v = uniform(), edge = 0.5 - std::fabs(u);
    const double count = std::floor((2 * a / edge + b) * u + mean + 0.43);
    if (edge >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) return count;
    if (count < 0 || (edge < 0.013 && v > edge)) continue;
    const double hat = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (edge * edge) + b);
    if (std::log(hat) <= count * std::log(mean) - mean - log_gamma(count + 1)) return count;
  }
}

}  // namespace mxnet::core
