// The interface of a fused kernel: a layer and its epilogue. Shapes are already checked, and no
// tensor is empty.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/packing.h"
#include "kernels/common/microkernels.h"
#include "mxnet_core/activation.h"

namespace mxnet::core::kernels {

using micro::QuantParams;

constexpr bool in_bytes(QuantParams quant) { return quant.scale > 0; }
constexpr bool in_bfloat16(QuantParams quant) { return quant.scale < 0; }
constexpr bool in_float32(QuantParams quant) { return quant.scale == 0; }
constexpr Index element_bytes(QuantParams quant) {
  return in_bytes(quant) ? 1 : in_bfloat16(quant) ? 2 : 4;
}
constexpr bool same(QuantParams a, QuantParams b) {
  return a.scale == b.scale && a.zero_point == b.zero_point;
}
constexpr bool same_bytes(QuantParams a, QuantParams b) { return in_bytes(a) && same(a, b); }

/// The memory layout (batch, channels / block, spatial..., block). A block of 1 is NCHW, and a
/// block of all channels is NHWC.
struct Layout {
  Index block = 1;
  QuantParams quant = {};

  bool operator==(const Layout& other) const {
    return block == other.block && same(quant, other.quant);
  }
  bool operator!=(const Layout& other) const { return !(*this == other); }
};

/// clamp(layer(data, weights) + bias + addend)
struct Fusion {
  bool sum = false;  ///< Whether there is an addend.
  micro::Bounds bounds = micro::kUnbounded;
  /// Whether the weights are constant. If not, reusing their packed form costs a hash per call.
  bool constant_weights = true;
  /// Whether the constant weights are all finite. It may have to scan them.
  std::function<bool()> are_finite = {};
  /// Whether to compute in int8. Float input is then quantized per row at run time.
  bool int8 = false;
  /// Whether to multiply in bfloat16, which the processor must have. int8 takes precedence.
  bool bfloat16 = false;
  /// The operands' scales and zero points; `out` may be kBfloat16. A kernel may ask for floats
  /// instead.
  QuantParams addend = {};
  QuantParams out = {};
  /// Whether the weights are packed for one run alone.
  bool once = false;
  /// Whether the weights are (channels, filters, reversed taps), as for an input gradient. Only the
  /// core's own kernels support this.
  bool transposed_weights = false;
};

/// Whether the activation only clamps, which kernels do in registers.
constexpr bool clamps(const Activation& activation) {
  return activation.kind == Activation::kRelu ||
         (activation.kind == Activation::kClip && activation.alpha <= activation.beta);
}

/// The activation `clamps`, or is the identity.
constexpr micro::Bounds bounds_of(const Activation& activation) {
  return activation.kind == Activation::kClip   ? micro::Bounds{activation.alpha, activation.beta}
         : activation.kind == Activation::kRelu ? micro::Bounds{0, micro::kUnbounded.high}
                                                : micro::kUnbounded;
}

constexpr bool is_bounded(micro::Bounds bounds) {
  return bounds.low != micro::kUnbounded.low || bounds.high != micro::kUnbounded.high;
}

struct Operands {
  const void* data;
  const float* weights;
  const float* bias;   ///< One for each filter.
  const void* addend;  ///< It may be `out`, and must be for a kernel that has no Stage.
  void* out;
  /// The whole tensors that a Formula reads beside its first operand.
  const void* const* others = nullptr;
};

struct Stage;

/// Specialised for one set of shapes and one thread count. Running it is thread-safe.
struct Kernel {
  std::string name;
  Layout data;
  Layout out;
  Packing packing;
  std::function<void(const Operands&)> run;
  /// The same, some rows at a time. Only our own kernels have it.
  std::shared_ptr<const Stage> stage = nullptr;
  QuantParams addend = {};  ///< Its block is that of `out`.
  Index code_bytes = 0;     ///< The estimated size of a library's JIT code for it.
};

}  // namespace mxnet::core::kernels
