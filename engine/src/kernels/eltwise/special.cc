#include "kernels/eltwise/special.h"

#include <cmath>
#include <limits>

namespace mxnet::core {
namespace {

// For x > 0, gamma(x) is exp(logarithm) / divisor.
struct Stirling {
  explicit Stirling(double x) {
    while (x < 5) divisor *= x++;
    const double inverse = 1 / x, square = inverse * inverse;
    const double series = 1.0 / 12 - square * (1.0 / 360 - square * (1.0 / 1260 - square / 1680));
    logarithm =
        std::isinf(x) ? x : (x - 0.5) * std::log(x) - x + 0.91893853320467274 + series * inverse;
  }

  double divisor = 1;
  double logarithm;
};

// gamma(x) * gamma(1 - x), which has a pole at each integer.
double reflection(double x) { return x == std::floor(x) ? HUGE_VAL : kPi / std::sin(kPi * x); }

}  // namespace

double log_gamma(double x) {
  if (x == 1 || x == 2) return 0;
  if (x < 0) return std::isinf(x) ? -x : std::log(std::fabs(reflection(x))) - log_gamma(1 - x);
  const Stirling parts(x);
  return parts.divisor == 1 ? parts.logarithm : parts.logarithm - std::log(parts.divisor);
}

double gamma_function(double x) {
  if (x < 0)
    return x == std::floor(x) ? std::numeric_limits<double>::quiet_NaN()
                              : reflection(x) / gamma_function(1 - x);
  const Stirling parts(x);
  return std::exp(parts.logarithm) / parts.divisor;
}

// Winitzki's approximation, which is within 0.2%, and a step of Halley's method.
double inverse_erf(double y) {
  constexpr double kFit = 0.147, kHalfRootPi = 0.88622692545275801;
  const double size = std::fabs(y);
  if (!(size < 1)) return size == 1 ? y * HUGE_VAL : std::numeric_limits<double>::quiet_NaN();
  if (size < 1e-4) return kHalfRootPi * y;
  const double tail = std::log(1 - size * size), middle = 2 / (kPi * kFit) + tail / 2;
  const double x = std::sqrt(std::sqrt(middle * middle - tail / kFit) - middle);
  const double step = (std::erf(x) - size) * kHalfRootPi * std::exp(x * x);
  return std::copysign(x - step / (1 + x * step), y);
}

}  // namespace mxnet::core
