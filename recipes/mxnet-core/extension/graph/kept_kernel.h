// Spares a layer its preparation, which in a small network takes a tenth as long as the arithmetic.
#pragma once

#include <algorithm>
#include <cstring>
#include <map>
#include <tuple>
#include <utility>

#include "inference/fused.h"

namespace mxnet::core::extension {

/// A kernel, for as long as its parameters stay the same and the cache keeps its weights.
class KeptKernel {
 public:
  /// `vectors` are the parameters other than the weights, of which `digest()` tells.
  template <typename Digest, typename Make>
  inference::Value run(const std::vector<inference::Value>& vectors, const Digest& digest,
                       const Make& make, inference::Value data, inference::Addend addend) {
    Buffer weights = weights_.lock();
    if (!weights || digest_ != digest() || !has(vectors)) {
      weights.reset();
      weights_.reset();
      inference::Kernel kernel = make();
      weights = std::move(kernel.weights);
      run_ = std::move(kernel.run);
      if (weights.use_count() > 1) {
        digest_ = digest();
        vectors_.clear();
        for (const auto& one : vectors)
          vectors_.insert(vectors_.end(), one.data, one.data + one.size());
        weights_ = weights;
      }
    }
    return run_(weights.get(), std::move(data), std::move(addend));
  }

 private:
  bool has(const std::vector<inference::Value>& vectors) const {
    const float* kept = vectors_.data();
    return std::all_of(vectors.begin(), vectors.end(), [&](const inference::Value& one) {
      const auto size = static_cast<std::size_t>(one.size());
      return std::memcmp(std::exchange(kept, kept + size), one.data, size * sizeof(float)) == 0;
    });
  }

  std::weak_ptr<float> weights_;
  inference::Kernel::Run run_;
  std::uint64_t digest_ = 0;
  std::vector<float> vectors_;
};

/// By node, samples in the slice and threads, for inputs of one set of shapes.
using KeptKernels = std::map<std::tuple<std::size_t, Index, int>, KeptKernel>;

}  // namespace mxnet::core::extension
