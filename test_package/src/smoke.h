#pragma once

#include <mxnet_core/tensor.h>

#include <cmath>
#include <cstddef>
#include <limits>
#include <random>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace smoke {

namespace core = mxnet::core;
using core::Index;
using core::Shape;

/// A tensor that owns its memory.
struct Array {
  explicit Array(Shape extents, float value = 0)
      : shape(std::move(extents)),
        values(static_cast<std::size_t>(core::element_count(shape)), value) {}

  Index size() const { return static_cast<Index>(values.size()); }
  float& operator[](Index i) { return values[static_cast<std::size_t>(i)]; }
  float operator[](Index i) const { return values[static_cast<std::size_t>(i)]; }
  core::Input in() const { return {values.data(), shape}; }
  core::Output out() { return {values.data(), shape}; }

  Shape shape;
  std::vector<float> values;
};

/// Uniform in (-scale, scale), and the same on every platform, unlike the standard distributions.
inline Array random_array(const Shape& shape, unsigned seed, float scale = 1) {
  std::mt19937 generator(seed);
  Array array(shape);
  for (float& value : array.values) {
    value = scale * (static_cast<float>(generator() >> 8U) / 0x1p23F - 1);
  }
  return array;
}

inline void expect(bool condition, const std::string& what) {
  if (!condition) throw std::runtime_error(what);
}

// Outputs start as NaN, so that an element left unwritten, or added to, is noticed.
constexpr float kNaN = std::numeric_limits<float>::quiet_NaN();

inline void expect_close(const std::string& what, const Array& actual, const Array& expected,
                         float tolerance) {
  expect(actual.shape == expected.shape, what + " has shape " + core::to_string(actual.shape));
  for (Index i = 0; i < actual.size(); ++i) {
    const float a = actual[i];
    const float e = expected[i];
    const bool close = std::isfinite(e) ? std::abs(a - e) <= tolerance * (1 + std::abs(e))
                                        : a == e || (std::isnan(a) && std::isnan(e));
    if (!close) {
      throw std::runtime_error(what + "[" + std::to_string(i) + "] is " + std::to_string(a) +
                               ", expected " + std::to_string(e));
    }
  }
}

/// False where oneDNN was built with workload=inference, and so has no backward passes.
inline bool trains = true;

void check_kernels();
void check_model();
void check_operators();
void check_training();

}  // namespace smoke
