// Groups output pixels by which kernel taps fall on padding, so that the GEMM can skip those taps.
// That saves a sixth of a 3 x 3 convolution on a 7 x 7 image.
#pragma once

#include "kernels/conv/conv.h"

namespace mxnet::core::kernels {

/// Output pixels whose windows hold only padding outside the taps `down` x `across`.
struct Clipped {
  /// Restricts a product over full windows, with one run per kernel row, to these pixels and taps.
  void narrow(Index words_per_tap, micro::Product& product) const;

  Range down;
  Range across;
  std::vector<Index> starts = {};
  /// Their row indices in the full product.
  std::vector<Index> pixels = {};
};

/// Groups the pixels of these output rows, whose windows are at `starts`. The layer must not be
/// dilated. `kinds` is reused between calls, so some entries may be empty.
void sort_by_clipping(const Geometry& layer, Range rows, const Index* starts,
                      std::vector<Clipped>& kinds);

}  // namespace mxnet::core::kernels
