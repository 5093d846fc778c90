// Seeded random inputs, and the comparison of a result with a reference in double precision.
#pragma once

#include <doctest.h>

#include <algorithm>
#include <limits>

#include "network.h"

using Reference = std::vector<double>;

inline std::size_t count_of(const Shape& shape) {
  return static_cast<std::size_t>(core::element_count(shape));
}

/// Its elements start as NaN, so that one which a kernel does not write fails the comparison.
struct Tensor {
  explicit Tensor(Shape extents)
      : shape(std::move(extents)),
        values(count_of(shape), std::numeric_limits<float>::quiet_NaN()) {}

  core::Input in() const { return {values.data(), shape}; }
  core::Output out() { return {values.data(), shape}; }
  double operator[](Index i) const { return values.data()[i]; }

  Shape shape;
  std::vector<float> values;
};

/// The standard's distributions differ between libraries, so this uses only the generator.
class Random {
 public:
  explicit Random(unsigned seed) : generator_(seed) {}

  Index between(Index low, Index high) {
    return low + static_cast<Index>(generator_() % static_cast<unsigned>(high - low + 1));
  }

  bool coin() { return between(0, 1) == 1; }

  /// Uniform in [-limit, limit).
  Tensor floats(const Shape& shape, float limit = 1) {
    Tensor tensor(shape);
    for (float& value : tensor.values)
      value = limit * (static_cast<float>(generator_() >> 8U) / 0x1p23F - 1);
    return tensor;
  }

  Tensor integers(const Shape& shape, Index low, Index high) {
    Tensor tensor(shape);
    for (float& value : tensor.values) value = static_cast<float>(between(low, high));
    return tensor;
  }

 private:
  std::mt19937 generator_;
};

/// The largest difference, relative to the largest value of the reference. NaN counts as infinite.
inline double error_of(const core::Input& result, const Reference& reference) {
  REQUIRE(count_of(result.shape()) == reference.size());
  double error = 0, largest = 1e-30;
  for (std::size_t i = 0; i < reference.size(); ++i) {
    if (std::isnan(result.data()[i])) return std::numeric_limits<double>::infinity();
    error = std::max(error, std::abs(result.data()[i] - reference[i]));
    largest = std::max(largest, std::abs(reference[i]));
  }
  return error / largest;
}

/// An attribute of a node, for Network::add.
inline std::string attribute(const std::string& name, const Shape& value) {
  return '"' + name + R"(": ")" + core::to_string(value) + '"';
}
