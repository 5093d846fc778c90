// A layer and the operators after it, as one. CMake compiles these from onednn/ or gemm/.
// The shapes have been checked, and no tensor is empty.
#pragma once

#include <limits>
#include <optional>

#include "inference/value.h"
#include "inference/weights.h"
#include "layers.h"
#include "mxnet_core/activation.h"

namespace mxnet::core::inference {

/// activation(layer(data, weights) + bias + addend)
struct Fusion {
  Weights weights;
  std::vector<float> bias;  ///< One for each filter.
  bool sum;                 ///< Whether there is an addend.
  Activation activation;
};

/// Whether a Fusion may have this activation.
constexpr bool can_fuse(const Activation& activation) {
  const Activation::Kind kind = activation.kind;
  return kind == Activation::kRelu || kind == Activation::kLeaky || kind == Activation::kGelu ||
         (kind == Activation::kClip && activation.alpha <= activation.beta);
}

/// The activations that our own kernels fuse.
struct Clamp {
  static bool can_be(const Activation& activation) {
    const Activation::Kind kind = activation.kind;
    return kind == Activation::kIdentity || kind == Activation::kRelu || kind == Activation::kClip;
  }

  explicit Clamp(const Activation& activation) {
    if (activation.kind == Activation::kRelu) low = 0;
    if (activation.kind == Activation::kClip) {
      low = activation.alpha;
      high = activation.beta;
    }
  }

  float low = -std::numeric_limits<float>::infinity();
  float high = std::numeric_limits<float>::infinity();
};

using Addend = std::optional<Value>;

/// Where to write a layer's result. It holds the addend, if there is one.
inline Value output_over(Addend addend, const Shape& shape, Index block) {
  if (!addend) return Value::fresh(shape, block);
  return addend->exclusive() && addend->block == block ? std::move(*addend)
                                                       : copy_of(*addend, block);
}

/// A Fusion that is ready for any number of calls, one at a time.
struct Kernel {
  using Run = std::function<Value(const float* weights, Value data, Addend addend)>;

  /// Apart from `run`, so that to keep a kernel need not keep them past the cache's bound.
  Buffer weights;
  Run run;
};

Kernel convolution(const layers::Convolution& layer, Fusion fusion);

/// The data is row-major or `by_features`, and so is the result.
Kernel fully_connected(const layers::FullyConnected& layer, const Shape& shape, Fusion fusion);

}  // namespace mxnet::core::inference
