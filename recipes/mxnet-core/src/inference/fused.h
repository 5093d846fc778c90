// A layer and the operators after it, as one. CMake compiles these from onednn/ or gemm/.
// The shapes have been checked, and no tensor is empty.
#pragma once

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
  std::optional<Value> addend;
  Activation activation;

  /// Where to write the result. It holds the addend, if there is one.
  Value output(const Shape& shape, Index block) {
    if (!addend) return Value::fresh(shape, block);
    return addend->exclusive() && addend->block == block ? std::move(*addend)
                                                         : copy_of(*addend, block);
  }
};

/// Whether a Fusion may have this activation.
constexpr bool can_fuse(const Activation& activation) {
  const Activation::Kind kind = activation.kind;
  return kind == Activation::kRelu || kind == Activation::kLeaky || kind == Activation::kGelu ||
         (kind == Activation::kClip && activation.alpha <= activation.beta);
}

Value convolve(const layers::Convolution& layer, Value data, Fusion fusion);

/// The data is row-major or `by_features`, and so is the result.
Value connect(const layers::FullyConnected& layer, Value data, const Shape& shape, Fusion fusion);

}  // namespace mxnet::core::inference
