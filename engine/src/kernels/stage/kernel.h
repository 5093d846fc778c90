// A layer and the operators after it, as one. The shapes have been checked, and no tensor is empty.
#pragma once

#include <functional>
#include <memory>

#include "backends/layers.h"
#include "mxnet_core/activation.h"
#include "tiles/kernels.h"

namespace mxnet::core::fused {

using tiles::Grid;

constexpr bool in_bytes(Grid grid) { return grid.step != 0; }
constexpr Index element_bytes(Grid grid) { return in_bytes(grid) ? 1 : 4; }
constexpr bool same(Grid a, Grid b) { return a.step == b.step && a.zero == b.zero; }
constexpr bool same_bytes(Grid a, Grid b) { return in_bytes(a) && same(a, b); }

/// A value lies as (batch, channels / block, spatial..., block), so a block of 1 is row-major.
struct Layout {
  Index block = 1;
  Grid grid = {};

  bool operator==(const Layout& other) const {
    return block == other.block && same(grid, other.grid);
  }
  bool operator!=(const Layout& other) const { return !(*this == other); }
};

using Move = std::function<void(const float* in, float* out)>;

/// Of floats, from one block to another.
Move reorder(const Shape& shape, Index from, Index to);

/// How a kernel wants its weights.
struct Packing {
  Shape form;  ///< Numbers that tell it from other packings. Empty for row-major weights.
  Index floats = 0;
  Move pack = {};
  Move unpack = {};  ///< Empty if that would not give the very same numbers back.
  /// The same as `pack`, where the weights lie. It may be empty. If memory runs out, a call with
  /// the same `progress` does the rest.
  std::function<void(float* weights, std::vector<char>& progress)> pack_in_place = {};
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
  Grid addend = {};
  Grid out = {};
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
  Grid addend = {};      ///< Its block is that of `out`.
  Index code_bytes = 0;  ///< An estimate of what a library has compiled for it.
};

/// `given` is how the data lies. The kernel may ask for it otherwise.
Kernel convolution(const layers::Convolution& layer, const Fusion& fusion, Layout given);

Kernel fully_connected(const layers::FullyConnected& layer, const Fusion& fusion, Grid given);

/// What the above fall back on, in float32. CMake compiles these from onednn/ or gemm/.
namespace library {

/// Whether our own kernels are faster here, where they apply.
bool yields();

Move reorder(const Shape& shape, Index from, Index to);
Kernel convolution(const layers::Convolution& layer, const Fusion& fusion, Index given_block);
Kernel fully_connected(const layers::FullyConnected& layer, const Fusion& fusion);

}  // namespace library
}  // namespace mxnet::core::fused
