// Winograd's transforms mix all the pixels of a patch, so each output of a tile takes on the
// rounding errors of the largest. This finds the tiles where that would show.
#pragma once

#include "base/buffers.h"
#include "kernels/conv/tiling.h"

namespace mxnet::core::kernels {

/// For one Part of a layer. A pixel's energy is the sum of its squares, each times `weights`: the
/// sum of the squared weights that multiply that channel.
class Outliers {
 public:
  Outliers(const Tiling& tiling, const Operands& at, const Part& part, const float* weights);

  /// Whether the tile has a window with far less energy than its patch, or a patch that is nearly
  /// all one pixel, or not safely finite. Ask in the order of the tiles.
  bool spoil(Index tile);

 private:
  template <std::size_t kSize>
  bool spoil(Tiling::Tile tile) const;

  const Tiling& tiling_;
  const float* data_;
  Index data_first_;
  const float* weights_;
  /// The rows of the data whose energies are known.
  Range known_;
  Buffer energies_;
};

}  // namespace mxnet::core::kernels
