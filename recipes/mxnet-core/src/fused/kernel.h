// A layer and the operators after it, as one. CMake compiles these from onednn/ or gemm/.
// The shapes have been checked, and no tensor is empty.
#pragma once

#include <functional>
#include <limits>

#include "backends/layers.h"
#include "mxnet_core/activation.h"

namespace mxnet::core::fused {

/// A value lies as (batch, channels / block, spatial..., block), so a block of 1 is row-major.
struct Layout {
  Index block = 1;
  /// In place of the above: (last axis / block, the other axes, block).
  bool by_features = false;

  bool operator==(const Layout& other) const {
    return block == other.block && by_features == other.by_features;
  }
  bool operator!=(const Layout& other) const { return !(*this == other); }
};

using Move = std::function<void(const float* in, float* out)>;

/// Only oneDNN makes other layouts than the row-major one, and so only it moves between them.
Move reorder(const Shape& shape, Layout from, Layout to);

/// How a kernel wants its weights.
struct Packing {
  Shape form;  ///< Numbers that tell it from other packings. Empty for row-major weights.
  Index floats = 0;
  Move pack = {};
  Move unpack = {};  ///< Empty if that would not give the very same numbers back.
};

/// activation(layer(data, weights) + bias + addend)
struct Fusion {
  bool sum = false;  ///< Whether there is an addend.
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

struct Operands {
  const float* data;
  const float* weights;
  const float* bias;  ///< One for each filter.
  float* out;         ///< It holds the addend, if there is one.
};

/// Made for one set of shapes and one number of threads. Any number of threads may run it at once.
struct Kernel {
  const char* name;
  Layout data;
  Layout out;
  Packing packing;
  std::function<void(const Operands&)> run;
};

/// `given` is how the data lies. The kernel may ask for it otherwise.
Kernel convolution(const layers::Convolution& layer, const Fusion& fusion, Layout given);

Kernel fully_connected(const layers::FullyConnected& layer, const Fusion& fusion);

}  // namespace mxnet::core::fused
