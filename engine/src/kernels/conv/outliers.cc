#include "kernels/conv/outliers.h"

#include <array>

namespace mxnet::core::kernels {
namespace {

// An output's error is about 1e-6 * sqrt(patch energy). This bound keeps it within 2e-5 *
// sqrt(window energy). On uniform data the ratio is 4.
constexpr float kMostRatio = 256;
// Far below what the transforms could overflow on.
constexpr float kMostEnergy = 1e30F;

}  // namespace

Outliers::Outliers(const Tiling& tiling, const Operands& at, const Part& part, const float* weights)
    : tiling_(tiling),
      data_(static_cast<const float*>(at.data)),
      data_first_(part.data_first),
      weights_(weights),
      known_(Stage{tiling.layer.data, tiling.layer.out, tiling.layer.down}.reads(part.rows)),
      energies_(borrow(known_.size() * tiling.layer.data.width)) {
  known_.end = known_.first;
}

bool Outliers::needs_direct_sum(Index tile) {
  const Image& in = tiling_.layer.data;
  const Tiling::Tile own = tiling_.tile(tile);
  // Compute energies lazily, so that the rows are still in cache for the input transform.
  const Index bottom = tiling_.layer.down.start(own.y) + tiling_.size + 2;
  const Index end = own.sample * in.height + std::clamp<Index>(bottom, 0, in.height);
  if (end > known_.end) {
    micro::kernels().weighted_squares((end - known_.end) * in.width, in.channels,
                                      data_ + (known_.end - data_first_) * in.row_size(), weights_,
                                      energies_.get() + known_.size() * in.width);
    known_.end = end;
  }
  return tiling_.size == 2 ? needs_direct_sum<2>(own) : needs_direct_sum<4>(own);
}

template <std::size_t kSize>
bool Outliers::needs_direct_sum(Tiling::Tile tile) const {
  constexpr std::size_t kSide = kSize + 2;
  const Geometry& layer = tiling_.layer;
  const auto inside = [](Index first, std::size_t i, Index extent) {
    return first + static_cast<Index>(i) >= 0 && first + static_cast<Index>(i) < extent;
  };
  const Index top = layer.down.start(tile.y), left = layer.across.start(tile.x);
  // The energies of three horizontally adjacent pixels.
  std::array<std::array<float, kSize>, kSide> triples{};
  float patch = 0, all = 0, largest = 0;
  for (std::size_t y = 0; y < kSide; ++y) {
    if (!inside(top, y, layer.data.height)) continue;
    const Index row = tile.sample * layer.data.height + top + static_cast<Index>(y) - known_.first;
    const float* const energies = energies_.get() + row * layer.data.width;
    std::array<float, kSide> line{};
    for (std::size_t x = 0; x < kSide; ++x)
      line[x] = inside(left, x, layer.data.width) ? energies[left + static_cast<Index>(x)] : 0;
    for (std::size_t x = 0; x < kSize; ++x) triples[y][x] = line[x] + line[x + 1] + line[x + 2];
    patch += triples[y].front() + triples[y].back();
    for (const float energy : line) {
      all += energy;
      largest = std::max(largest, energy);
    }
  }
  // A dominant pixel can be in every window, yet add little to an output with a small weight on it.
  bool even = patch < kMostEnergy && all <= kMostRatio * (all - largest);
  for (std::size_t y = 0; y < kSize && inside(tile.y, y, layer.out.height); ++y) {
    for (std::size_t x = 0; x < kSize && inside(tile.x, x, layer.out.width); ++x)
      even &= patch <= kMostRatio * (triples[y][x] + triples[y + 1][x] + triples[y + 2][x]);
  }
  return !even;
}

}  // namespace mxnet::core::kernels
