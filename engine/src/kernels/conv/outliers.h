// Winograd's transforms mix all the pixels of a patch, so each output of a tile inherits the
// rounding error of the largest. This finds the tiles where that error would be significant.
#pragma once

#include "base/buffers.h"
#include "kernels/conv/tiling.h"

namespace mxnet::core::kernels {

/// Covers one Part of a layer. A pixel's "energy" is the sum over channels of value^2 *
/// weights[channel], where `weights` holds each channel's sum of squared filter weights.
class Outliers {
 public:
  Outliers(const Tiling& tiling, const Operands& at, const Part& part, const float* weights);

  /// Whether the tile needs direct convolution: a window has far less energy than the patch, one
  /// pixel dominates the patch, or the transforms might overflow. Call it in tile order.
  bool needs_direct_sum(Index tile);

 private:
  template <std::size_t kSize>
  bool needs_direct_sum(Tiling::Tile tile) const;

  const Tiling& tiling_;
  const float* data_;
  Index data_first_;
  const float* weights_;
  /// The rows of the data whose energies are known.
  Range known_;
  Buffer energies_;
};

}  // namespace mxnet::core::kernels
