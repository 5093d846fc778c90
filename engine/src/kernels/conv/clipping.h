// Sorts the pixels of a result by what their windows have of the data, so that no product need
// multiply padding. On an image of 7 x 7, that is a sixth of a 3 x 3 layer.
#pragma once

#include "kernels/conv/conv.h"

namespace mxnet::core::kernels {

/// Pixels whose windows have only zeros outside these taps.
struct Clipped {
  /// Narrows a product of whole windows, which has a run for each row of taps, to these.
  void narrow(Index words_per_tap, micro::Product& product) const;

  Range down;
  Range across;
  std::vector<Index> starts = {};
  /// Their numbers in the whole product.
  std::vector<Index> pixels = {};
};

/// For these rows of the result, whose windows lie at `starts`. The layer is not dilated. It uses
/// the memory of `kinds` again, so some may have no pixel.
void sort_by_clipping(const Geometry& layer, Range rows, const Index* starts,
                      std::vector<Clipped>& kinds);

}  // namespace mxnet::core::kernels
