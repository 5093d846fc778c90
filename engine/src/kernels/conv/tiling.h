// A 3 x 3 convolution cut into Winograd tiles, which are numbered across the whole batch.
#pragma once

#include <algorithm>

#include "base/call.h"
#include "kernels/conv/conv.h"

namespace mxnet::core::kernels {

struct Tiling {
  /// The position of a tile's top-left output.
  struct Tile {
    Index sample;
    Index y;
    Index x;
  };

  static bool fits(const Geometry& layer) {
    const auto plain = [](const Window& w) {
      return w.kernel == 3 && w.stride == 1 && w.dilate == 1;
    };
    return plain(layer.down) && plain(layer.across);
  }

  Tiling(const Geometry& whole, Index side)
      : layer(whole),
        size(side),
        down(ceil_div(whole.out.height, side)),
        across(ceil_div(whole.out.width, side)) {}

  Tile tile(Index i) const {
    return {i / across / down, i / across % down * size, i % across * size};
  }

  Range tiles_of(const Part& part) const {
    const auto tile_at = [&, height = layer.out.height](Index row) {
      return (row / height * down + row % height / size) * across;
    };
    return {tile_at(part.rows.first), tile_at(part.rows.end)};
  }

  /// Converts a cost per tile to a cost per output row.
  Index per_row(Index each) const { return across * down * each / layer.out.height; }

  /// Lists the pixels that a tile reads.
  template <typename T>
  void patch(Index i, const Operands& at, const Part& part, const T* padding,
             const T** pixels) const {
    const Image& in = layer.data;
    const Tile own = tile(i);
    const Index top = layer.down.start(own.y), left = layer.across.start(own.x);
    for (Index y = top; y < top + size + 2; ++y) {
      const Index row = (own.sample * in.height + y - part.data_first) * in.width;
      const Index width = y >= 0 && y < in.height ? in.width : 0;
      for (Index x = left; x < left + size + 2; ++x) {
        *pixels++ = x >= 0 && x < width ? static_cast<const T*>(at.data) + (row + x) * in.channels
                                        : padding;
      }
    }
  }

  Geometry layer;
  Index size;
  /// Tiles per sample, vertically and horizontally.
  Index down;
  Index across;
};

/// Estimates a layer's cycles. Compute overlaps with loading the weights, at about 8 bytes a cycle.
inline Index cycles_of(Index products, Index weight_bytes) {
  const Index own = products / Call::nominal_threads(), fetching = weight_bytes / 8;
  return std::max(own, fetching) + std::min(own, fetching) / 3;
}

}  // namespace mxnet::core::kernels
