// Special functions that the standard library lacks, or has only with global state.
#pragma once

namespace mxnet::core {

constexpr double kPi = 3.14159265358979323846;

/// log|gamma(x)|. Unlike std::lgamma, it does not write to signgam.
double log_gamma(double x);
double gamma_function(double x);
double inverse_erf(double y);

}  // namespace mxnet::core
