// A layer and the operators after it, as one. The shapes have been checked, and no tensor is empty.
#pragma once

#include <functional>
#include <memory>

#include "base/packing.h"
#include "kernels/common/microkernels.h"
#include "mxnet_core/activation.h"

namespace mxnet::core::kernels {

using micro::QuantParams;

constexpr bool in_bytes(QuantParams quant) { return quant.scale != 0; }
constexpr Index element_bytes(QuantParams quant) { return in_bytes(quant) ? 1 : 4; }
constexpr bool same(QuantParams a, QuantParams b) {
  return a.scale == b.scale && a.zero_point == b.zero_point;
}
constexpr bool same_bytes(QuantParams a, QuantParams b) { return in_bytes(a) && same(a, b); }

/// A value lies as (batch, channels / block, spatial..., block), so a block of 1 is row-major.
struct Layout {
  Index block = 1;
  QuantParams quant = {};

  bool operator==(const Layout& other) const {
    return block == other.block && same(quant, other.quant);
  }
  bool operator!=(const Layout& other) const { return !(*this == other); }
};

/// activation(layer(data, weights) + bias + addend)
struct Fusion {
  bool sum = false;  ///< Whether there is an addend.
  Activation activation;
  /// Otherwise a packed form costs a digest of the weights on every call.
  bool fixed_weights = true;
  /// Of fixed weights. It may have to read them all.
  std::function<bool()> are_finite = {};
  /// Whether the products are of 8-bit integers. Floats as data are then put on a grid row by row.
  bool int8 = false;
  /// The grids that the operands have. A kernel may ask for floats in their place.
  QuantParams addend = {};
  QuantParams out = {};
  /// Whether the weights are packed for one run alone.
  bool once = false;
  /// Whether they lie as (channels, filters, taps in reverse). Only our own kernels take such.
  bool turned = false;
};

/// Whether a Fusion may have this activation.
constexpr bool can_fuse(const Activation& activation) {
  const Activation::Kind kind = activation.kind;
  return kind == Activation::kRelu || kind == Activation::kLeaky || kind == Activation::kGelu ||
         (kind == Activation::kClip && activation.alpha <= activation.beta);
}

struct Operands {
  const void* data;
  const float* weights;
  const float* bias;   ///< One for each filter.
  const void* addend;  ///< It may be `out`, and must be for a kernel that has no Stage.
  void* out;
};

struct Stage;

/// Made for one set of shapes and one number of threads. Any number of threads may run it at once.
struct Kernel {
  const char* name;
  Layout data;
  Layout out;
  Packing packing;
  std::function<void(const Operands&)> run;
  /// The same, some rows at a time. Only our own kernels have it.
  std::shared_ptr<const Stage> stage = nullptr;
  QuantParams addend = {};  ///< Its block is that of `out`.
  Index code_bytes = 0;     ///< An estimate of what a library has compiled for it.
};

}  // namespace mxnet::core::kernels
