// Random variates from Philox. Each task of a parallel loop draws from a stream of its own, so the
// results do not depend on the thread count.
#pragma once

#include <array>
#include <cstdint>

#include "mxnet_core/tensor.h"

namespace mxnet::core {

class RandomStream {
 public:
  /// `number` is below 2^31.
  RandomStream(std::uint64_t seed, Index number) : seed_(seed), position_(number << 32) {}

  std::uint32_t word() {
    if (words_left_ == 0) refill();
    return words_[--words_left_];
  }

  /// Strictly between 0 and 1.
  double uniform() { return (word() + 0.5) * 0x1p-32; }
  /// From 0 up to `count`, which is positive.
  Index below(Index count);

  // With a scale of 1. A parameter outside its domain gives NaN.
  double normal();
  double exponential();
  double gamma(double shape);
  double poisson(double mean);

 private:
  static constexpr std::size_t kBatch = 64;

  void refill();

  std::uint64_t seed_;
  Index position_;
  std::size_t words_left_ = 0;
  std::size_t normals_left_ = 0;
  std::size_t logs_left_ = 0;
  std::array<std::uint32_t, kBatch> words_ = {};
  std::array<float, 2 * kBatch> normals_ = {};
  std::array<float, kBatch> logs_ = {};
};

}  // namespace mxnet::core
