// Convolution with a 3 x 3 kernel by Winograd's method (Lavin and Gray, "Fast Algorithms for
// Convolutional Neural Networks"). A tile of 2 x 2 takes 16 products in place of 36, and one of
// 4 x 4 takes 36 in place of 144. The weights grow as much as a tile's products do. A tile with
// an outlier is summed directly instead.
#include <algorithm>
#include <array>
#include <numeric>

#include "base/buffers.h"
#include "base/parallel.h"
#include "kernels/conv/outliers.h"
#include "kernels/gemm/panels.h"
#include "simd/loops.h"

namespace mxnet::core::kernels {
namespace {

constexpr Index kMostPoints = 36;
// The output transform amplifies rounding errors, so the reduction is summed in short blocks.
constexpr Index kMostTerms = 64;

// A floor on the squared weights, so that a huge input counts even where the weights are zero.
constexpr float kLeastSquares = 1e-24F;

// One row of the weight transform G: the coefficient of each of the three taps.
using Shares = std::array<double, 3>;

std::vector<Shares> shares_for(Index size) {
  if (size == 2) return {{1, 0, 0}, {0.5, 0.5, 0.5}, {0.5, -0.5, 0.5}, {0, 0, 1}};
  constexpr double kNear = micro::kNearPoint, kFar = micro::kFarPoint;
  const auto at = [](double x, double other) {
    const double factor = 1 / (2 * x * x * (x * x - other * other));
    return Shares{factor, factor * x, factor * x * x};
  };
  return {{1 / (kNear * kNear * kFar * kFar), 0, 0},
          at(kNear, kFar),
          at(-kNear, kFar),
          at(kFar, kNear),
          at(-kFar, kNear),
          {0, 0, 1}};
}

// From (9, count) to (points, count).
void transform_weights(const std::vector<Shares>& shares, const float* taps, Index count,
                       float* out) {
  constexpr Index kRun = 256;
  simd::run([=, &shares] {
    double columns[3][kRun];
    for (Index first = 0; first < count; first += kRun) {
      const Index size = std::min(kRun, count - first);
      float* point = out + first;
      for (const Shares down : shares) {
        for (Index x = 0; x < 3; ++x) {
          const float* top = taps + x * count + first;
          for (Index i = 0; i < size; ++i) {
            columns[x][i] =
                down[0] * top[i] + down[1] * top[i + 3 * count] + down[2] * top[i + 6 * count];
          }
        }
        for (const Shares across : shares) {
          for (Index i = 0; i < size; ++i) {
            point[i] = static_cast<float>(across[0] * columns[0][i] + across[1] * columns[1][i] +
                                          across[2] * columns[2][i]);
          }
          point += count;
        }
      }
    }
  });
}

// Each channel's sum of squared weights, over a panel of (9, channels, width).
void sum_squares(const float* taps, Index channels, Index width, float* out) {
  const Index count = channels * width;
  const Buffer sums = borrow(count);
  simd::fill(count, sums.get(), [=](Index i) {
    float sum = 0;
    for (Index tap = 0; tap < 9; ++tap) sum += taps[tap * count + i] * taps[tap * count + i];
    return sum;
  });
  for (const float* row = sums.get(); row != sums.get() + count; row += width)
    *out++ = std::accumulate(row, row + width, 0.0F);
}

class Tiled {
 public:
  Tiled(const Geometry& layer, const Fusion& fusion, Index size)
      : layer_(layer),
        panels_(layer.out.channels),
        bounds_(fusion.bounds),
        // The transforms of the larger tile would amplify bfloat16's rounding too much.
        factors_(fusion.bfloat16 && size == 2),
        words_(factors_.words(layer.data.channels)),
        size_(size),
        points_((size + 2) * (size + 2)),
        tiling_(layer, size),
        zeros_(static_cast<std::size_t>(layer.data.channels)) {
    // A batch of transformed tiles should fit the cache, yet amortise reading the weights.
    const Index tile_bytes = points_ * (words_ + micro::kernels().panel) * 4;
    const Index least = weight_bytes() > 4 * micro::cache_bytes() ? 48 : 24;
    batch_ = std::clamp<Index>(micro::cache_bytes() / 2 / tile_bytes, least, 96);
  }

  Index weight_bytes() const { return points_ * words_ * panels_.whole_width() * 4; }

  const char* name() const {
    return size_ == 4 ? "winograd 4" : factors_.narrow() ? "bfloat16 winograd 2" : "winograd 2";
  }

  /// The transformed panels, each (points, words, width), then `float_panels` for the direct
  /// fallback, then the per-channel weights of Outliers.
  Packing packing(bool transposed_weights) const {
    const Filters filters{layer_.out.channels, layer_.data.channels, 9, transposed_weights};
    return {{kWinograd, filters.count, size_, words_},
            squares_offset() + filters.channels,
            [layer = *this, filters](const float* in, float* out) { layer.pack(filters, in, out); },
            [unpack = float_panels(filters).unpack, taps = taps_offset()](
                const float* in, float* out) { unpack(in + taps, out); }};
  }

  Stage stage() const {
    const Index lanes = micro::kernels().lanes, channels = layer_.data.channels;
    Stage stage{layer_.data, layer_.out, layer_.down};
    stage.strip = size_;
    panels_.share_out(stage);
    stage.unshared_row_cycles = tiling_.per_row(4 * points_ * ceil_div(channels, lanes));
    stage.row_cycles = stage.unshared_row_cycles + tiling_.per_row(points_ * panels_.whole_width() *
                                                                   (words_ + 12) / (2 * lanes));
    stage.weight_bytes = weight_bytes();
    stage.least_rows = ceil_div(batch_, tiling_.across) * size_;
    stage.run = [layer = *this](const Operands& at, const Part& part) { layer.run(at, part); };
    return stage;
  }

 private:
  Index taps_offset() const { return weight_bytes() / 4; }
  Index squares_offset() const {
    return taps_offset() + 9 * layer_.data.channels * panels_.whole_width();
  }

  void pack(const Filters& filters, const float* weights, float* out) const {
    const Index channels = filters.channels;
    const std::vector<Shares> shares = shares_for(size_);
    const Buffer squares = borrow(panels_.count() * channels);
    for_each_block(panels_.count(), 1, [&](Index panel, Index /*count*/) {
      const Index first = panels_.first(panel), width = panels_.width(panel);
      float* const taps = out + taps_offset() + 9 * first * channels;
      float* const points = out + points_ * first * words_;
      pack_panel(filters, panel, weights, taps);
      const Buffer floats = factors_.narrow() ? borrow(points_ * channels * width) : nullptr;
      transform_weights(shares, taps, channels * width, floats ? floats.get() : points);
      for (Index i = 0; floats && i < points_; ++i) {
        factors_.narrow()->pair_rows(channels, width, floats.get() + i * channels * width,
                                     points + i * words_ * width);
      }
      sum_squares(taps, channels, width, squares.get() + panel * channels);
    });
    float* const sums = out + squares_offset();
    std::fill_n(sums, channels, kLeastSquares);
    for (Index panel = 0; panel < panels_.count(); ++panel)
      std::transform(sums, sums + channels, squares.get() + panel * channels, sums, std::plus());
  }

  const micro::Winograd& transforms() const {
    return size_ == 2 ? micro::kernels().winograd2 : micro::kernels().winograd4;
  }

  void run(const Operands& at, const Part& part) const {
    const Range all = tiling_.tiles_of(part), own = panels_.of(part);
    const Index batches = parts_of_about(batch_, all);
    const Index most = ceil_div(all.size(), batches), channels = layer_.data.channels;
    // An extra cache line in the stride avoids cache set conflicts between a tile's points.
    const Index in_step = ceil_div(most * words_, 32) * 32 + 16;
    const Index out_step = most * micro::kernels().panel + 16;
    const Buffer scratch = borrow(points_ * (in_step + out_step + channels));
    float *const points = scratch.get(), *const products = points + points_ * in_step;
    float* const patch = products + points_ * out_step;
    Outliers outliers(tiling_, at, part, at.weights + squares_offset());
    std::vector<Index> direct_tiles;
    for (Index batch = 0; batch < batches; ++batch) {
      const Range some = even_part(all, batch, batches);
      direct_tiles.clear();
      for (Index i = some.first; i < some.end; ++i) {
        if (outliers.needs_direct_sum(i)) direct_tiles.push_back(i);
      }
      read(at, part, some, patch, points, in_step);
      for (Index panel = own.first; panel < own.end; ++panel) {
        const auto weights_of = [&](Index i) {
          return at.weights + panels_.first(i) * points_ * words_;
        };
        multiply(some.size(), panels_.width(panel), points, in_step, weights_of(panel),
                 weights_of(panel + 1 < own.end ? panel + 1 : own.first), products, out_step);
        write(at, part, some, direct_tiles, panel, products, out_step);
      }
      for (const Index tile : direct_tiles) sum_directly(at, part, tile, patch);
    }
  }

  void read(const Operands& at, const Part& part, Range some, float* patch, float* points,
            Index step) const {
    const Image& in = layer_.data;
    std::array<const float*, kMostPoints> pixels{};
    for (Index i = some.first; i < some.end; ++i, points += words_) {
      tiling_.patch(i, at, part, zeros_.data(), pixels.data());
      if (const auto* bfloat16 = factors_.narrow()) {
        transforms().read(pixels.data(), in.channels, patch, in.channels);
        bfloat16->narrow(points_, in.channels, patch, in.channels, points, step);
      } else {
        transforms().read(pixels.data(), in.channels, points, step);
      }
    }
  }

  void multiply(Index count, Index width, const float* points, Index in_step, const float* weights,
                const float* next_weights, float* products, Index out_step) const {
    const Index cuts = ceil_div(words_, factors_.narrow() ? 2 * kMostTerms : kMostTerms), run = 0;
    micro::Product product{count, width, nullptr, words_ * 4, nullptr, 4, &run, 1};
    product.b = byte_offset(weights, 0);
    product.b_row = width * 4;
    product.c_row = product.addend_row = width;
    for (Index point = 0; point < points_; ++point) {
      product.c = products + point * out_step;
      for (Index cut = 0; cut < cuts; ++cut) {
        const Range terms = even_part({0, words_}, cut, cuts);
        product.a = byte_offset(points + point * in_step + terms.first, 0);
        product.depth = terms.size();
        product.addend = cut == 0 ? nullptr : products + point * out_step;
        product.ahead_bytes = terms.size() * product.b_row;
        const bool last = point + 1 == points_ && cut + 1 == cuts;
        product.ahead = last ? byte_offset(next_weights, 0) : product.b + product.ahead_bytes;
        factors_.multiply(product);
        product.b += product.ahead_bytes;
      }
    }
  }

  void write(const Operands& at, const Part& part, Range some,
             const std::vector<Index>& direct_tiles, Index panel, const float* products,
             Index step) const {
    const Image& out = layer_.out;
    const Index first = panels_.first(panel);
    const float* addend =
        at.addend != nullptr ? static_cast<const float*>(at.addend) + first : nullptr;
    std::array<Index, kMostPoints> pixels{};
    for (Index i = some.first; i < some.end; ++i, products += panels_.width(panel)) {
      if (std::binary_search(direct_tiles.begin(), direct_tiles.end(), i)) continue;
      const Tiling::Tile own = tiling_.tile(i);
      Index* pixel = pixels.data();
      for (Index y = own.y; y < own.y + size_; ++y) {
        const Index row = (own.sample * out.height + y - part.rows.first) * out.width;
        const Index width = y < out.height ? out.width : 0;
        for (Index x = own.x; x < own.x + size_; ++x)
          *pixel++ = x < width ? (row + x) * out.channels : -1;
      }
      transforms().write(products, step, panels_.columns(panel), pixels.data(), at.bias + first,
                         addend, bounds_, static_cast<float*>(at.out) + first);
    }
  }

  // `patch` has room for a copy of the tile's pixels.
  void sum_directly(const Operands& at, const Part& part, Index tile, float* patch) const {
    const Image& out = layer_.out;
    const Index channels = layer_.data.channels, run = 0;
    std::array<const float*, kMostPoints> pixels{};
    tiling_.patch(tile, at, part, zeros_.data(), pixels.data());
    for (Index i = 0; i < points_; ++i)
      std::copy_n(pixels.data()[i], channels, patch + i * channels);
    const Tiling::Tile own = tiling_.tile(tile);
    const Range panels = panels_.of(part);
    micro::Product product{std::min(size_, out.width - own.x),
                           0,
                           nullptr,
                           channels * 4,
                           nullptr,
                           4,
                           &run,
                           1,
                           channels};
    product.c_row = product.addend_row = out.channels;
    for (Index panel = panels.first; panel < panels.end; ++panel) {
      const Index first = panels_.first(panel), width = panels_.width(panel);
      product.columns = panels_.columns(panel);
      product.b_row = width * 4;
      for (Index y = 0; y < std::min(size_, out.height - own.y); ++y) {
        const Index row = own.sample * out.height + own.y + y - part.rows.first;
        const Index start = (row * out.width + own.x) * out.channels + first;
        product.c = byte_offset(at.out, start * 4);
        product.bias = at.bias + first;
        product.addend =
            at.addend != nullptr ? static_cast<const float*>(at.addend) + start : nullptr;
        for (Index tap = 0; tap < 9; ++tap) {
          product.a = byte_offset(patch, ((y + tap / 3) * (size_ + 2) + tap % 3) * channels * 4);
          product.b =
              byte_offset(at.weights + taps_offset(), (first * 9 + tap * width) * channels * 4);
          product.bounds = tap == 8 ? bounds_ : micro::kUnbounded;
          micro::kernels().product(product);
          product.bias = nullptr;
          product.addend = static_cast<const float*>(product.c);
        }
      }
    }
  }

  Geometry layer_;
  Panels panels_;
  micro::Bounds bounds_;
  FloatFactors factors_;
  Index words_;  ///< Of one point of a tile.
  Index size_;
  Index points_;
  Tiling tiling_;
  std::vector<float> zeros_;
  Index batch_;
};

}  // namespace

std::optional<Kernel> winograd(const Geometry& layer, const Fusion& fusion, Index largest_tile) {
  if (!Tiling::fits(layer) || layer.data.channels < 8) return std::nullopt;
  const Index weights = 9 * FloatFactors(fusion.bfloat16).words(layer.data.channels) *
                        Panels(layer.out.channels).whole_width();
  const Index pixels = layer.out.rows() * layer.out.width;
  Index least = cycles_of(pixels * weights / (2 * micro::kernels().lanes), 4 * weights);
  std::optional<Kernel> best;
  for (Index size = 2; size <= largest_tile; size += 2) {
    const Tiled tiled(layer, fusion, size);
    Stage stage = tiled.stage();
    const Index cycles = cycles_of(stage.row_cycles * layer.out.rows(), tiled.weight_bytes()) +
                         (fusion.once ? tiled.weight_bytes() / 4 / threading::max_threads() : 0);
    // Require a gain of an eighth, to justify the extra memory and rounding error.
    if (cycles > least / 8 * 7) continue;
    least = cycles;
    best = kernel_of(tiled.name(), std::move(stage), tiled.packing(fusion.transposed_weights));
  }
  return best;
}

}  // namespace mxnet::core::kernels
