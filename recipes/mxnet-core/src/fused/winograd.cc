#include "fused/winograd.h"

#include <algorithm>
#include <array>

#include "base/buffers.h"
#include "base/parallel.h"
#include "base/simd.h"

namespace mxnet::core::fused::winograd {
namespace {

constexpr Index kLanes = 8;
constexpr Index kPoints = 16;
using Pack = simd::Pack<kLanes>;

Index halves(Index extent) { return (extent + 1) / 2; }

Index tile_count(const Shape& out) { return out[0] * halves(out[2]) * halves(out[3]); }

// A value's memory, in groups of kLanes channels.
struct Image {
  Image(const Shape& shape, Layout layout)
      : channels(shape[1]), height(shape[2]), width(shape[3]), block(layout.block) {}

  Index plane(Index sample, Index channel) const {
    return (sample * channels + channel / block * block) * height * width + channel % block;
  }
  Index pixel(Index y, Index x) const { return (y * width + x) * block; }
  bool holds(Index y, Index x) const { return y >= 0 && y < height && x >= 0 && x < width; }

  Index channels;
  Index height;
  Index width;
  Index block;
};

// The first output of a tile of 2 x 2.
struct Tile {
  Index sample;
  Index y;
  Index x;
};

// Writes 16 matrices (channels, filters).
void transform_weights(const float* weights, Index filters, Index channels, float* out) {
  const auto spread = [](double a, double b, double c) {
    return std::array{a, (a + b + c) / 2, (a - b + c) / 2, c};
  };
  for_each_block(channels, items_per_task(kPoints * filters), [&](Index first, Index count) {
    for (Index at = first * filters; at < (first + count) * filters; ++at) {
      const float* g = weights + (at % filters * channels + at / filters) * 9;
      const std::array rows{spread(g[0], g[1], g[2]), spread(g[3], g[4], g[5]),
                            spread(g[6], g[7], g[8])};
      for (std::size_t j = 0; j < 4; ++j) {
        const auto column = spread(rows[0][j], rows[1][j], rows[2][j]);
        for (std::size_t i = 0; i < 4; ++i) {
          const auto point = static_cast<Index>(4 * i + j);
          out[point * channels * filters + at] = static_cast<float>(column[i]);
        }
      }
    }
  });
}

// `read(i, j)` is the 4 x 4 patch. Its 16 points are written `step` apart.
template <typename Read>
void transform_patch(const Read& read, Index step, float* out) {
  const auto row = [&](Index i) {
    const Pack a = read(i, 0), b = read(i, 1), c = read(i, 2), d = read(i, 3);
    return std::array{a - c, b + c, c - b, b - d};
  };
  const auto write = [&](Index i, const auto& a, const auto& b, auto combine) {
    for (std::size_t j = 0; j < 4; ++j) {
      combine(a[j], b[j]).store(out + (4 * i + static_cast<Index>(j)) * step);
    }
  };
  const auto second = row(1), third = row(2);
  write(0, row(0), third, std::minus<>());
  write(1, second, third, std::plus<>());
  write(2, third, second, std::minus<>());
  write(3, second, row(3), std::minus<>());
}

class Layer {
 public:
  Layer(const layers::Convolution& layer, const Fusion& fusion, Layout data, Layout out,
        const Operands& at)
      : in_(layer.data, data),
        out_(layer.out, out),
        data_(at.data),
        result_(at.out),
        weights_(at.weights),
        bias_(at.bias),
        sum_(fusion.sum),
        pad_y_(layer.param.pad[0]),
        pad_x_(layer.param.pad[1]),
        clamp_(fusion.activation) {}

  // With `spread`, each stage is shared among the threads.
  void run(Index first, Index count, bool spread) const {
    const Index channels = in_.channels;
    const Index filters = out_.channels;
    std::vector<Tile> tiles;
    const Index across = halves(out_.width);
    const Index down = halves(out_.height);
    for (Index i = first; i < first + count; ++i) {
      tiles.push_back({i / across / down, i / across % down * 2, i % across * 2});
    }
    // The spare cache line keeps a tile's 16 points out of each other's cache set.
    const Index in_step = count * channels + 16;
    const Index out_step = count * filters + 16;
    const Buffer scratch = borrow(kPoints * (in_step + out_step));
    float* points = scratch.get();
    float* products = points + kPoints * in_step;
    const auto stage = [&](Index size, Index task, const auto& body) {
      for_each_block(size, spread ? task : size, body);
    };
    stage(channels, 2 * kLanes, [&](Index from, Index size) {
      simd::run([&] { read(tiles, from, from + size, in_step, points); });
    });
    stage(kPoints, 1, [&](Index from, Index size) {
      for (Index i = from; i < from + size; ++i) {
        layers::gemm(count, filters, channels, numerics::plain(points + i * in_step),
                     numerics::plain(weights_ + i * channels * filters), numerics::Write::kReplace,
                     products + i * out_step);
      }
    });
    stage(filters, 2 * kLanes, [&](Index from, Index size) {
      simd::run([&] { write(tiles, from, from + size, out_step, products); });
    });
  }

 private:
  void read(const std::vector<Tile>& tiles, Index from, Index to, Index step, float* points) const {
    const Image in = in_;
    for (const Tile& tile : tiles) {
      const Index y = tile.y - pad_y_;
      const Index x = tile.x - pad_x_;
      const bool inside = in.holds(y, x) && in.holds(y + 3, x + 3);
      for (Index channel = from; channel < to; channel += kLanes) {
        const float* plane = data_ + in.plane(tile.sample, channel);
        const auto at = [&](Index i, Index j) {
          return Pack::load(plane + in.pixel(y + i, x + j));
        };
        const auto padded = [&](Index i, Index j) {
          return in.holds(y + i, x + j) ? at(i, j) : Pack::of(0);
        };
        inside ? transform_patch(at, step, points + channel)
               : transform_patch(padded, step, points + channel);
      }
      points += in.channels;
    }
  }

  void write(const std::vector<Tile>& tiles, Index from, Index to, Index step,
             const float* products) const {
    const Image out = out_;
    const Pack low = Pack::of(clamp_.low), high = Pack::of(clamp_.high);
    for (const Tile& tile : tiles) {
      for (Index filter = from; filter < to; filter += kLanes) {
        const auto row = [&](Index i) {
          const auto m = [&](Index j) {
            return Pack::load(products + (4 * i + j) * step + filter);
          };
          return std::array{m(0) + m(1) + m(2), m(1) - m(2) - m(3)};
        };
        float* plane = result_ + out.plane(tile.sample, filter);
        const Pack bias = Pack::load(bias_ + filter);
        const auto put = [&](Index i, Index j, const Pack& product) {
          if (tile.y + i >= out.height || tile.x + j >= out.width) return;
          float* target = plane + out.pixel(tile.y + i, tile.x + j);
          (sum_ ? product + bias + Pack::load(target) : product + bias)
              .at_least(low)
              .at_most(high)
              .store(target);
        };
        const auto a = row(0), b = row(1), c = row(2), d = row(3);
        put(0, 0, a[0] + b[0] + c[0]);
        put(0, 1, a[1] + b[1] + c[1]);
        put(1, 0, b[0] - c[0] - d[0]);
        put(1, 1, b[1] - c[1] - d[1]);
      }
      products += out.channels;
    }
  }

  Image in_;
  Image out_;
  const float* data_;
  float* result_;
  const float* weights_;
  const float* bias_;
  bool sum_;
  Index pad_y_;
  Index pad_x_;
  Clamp clamp_;
};

void in_batches(const Layer& layer, Index tiles, Index channels, Index filters) {
  // A batch of tiles should stay in the cache, yet be long enough to pay for reading the weights.
  const Index longest = std::clamp<Index>((channels + filters) / 4, 24, 192);
  const Index threads = threading::max_threads();
  Index batches = (tiles + longest - 1) / longest;
  const bool few = batches < threads;
  if (!few) batches = (batches + threads - 1) / threads * threads;
  for_each_block(batches, few ? batches : 1, [&](Index first, Index count) {
    for (Index i = first; i < first + count; ++i) {
      layer.run(tiles * i / batches, tiles * (i + 1) / batches - tiles * i / batches, few);
    }
  });
}

}  // namespace

bool suits(const layers::Convolution& layer, const Activation& activation) {
  const ConvolutionParam& param = layer.param;
  const auto wide = [](Index channels) { return channels >= 16 && channels % kLanes == 0; };
  // With few tiles, the time goes on reading the weights.
  return Clamp::can_be(activation) && param.stride == Shape{1, 1} && param.dilate == Shape{1, 1} &&
         param.groups == 1 && layer.weight[2] == 3 && layer.weight[3] == 3 &&
         wide(layer.weight[0]) && wide(layer.weight[1]) && tile_count(layer.out) >= 24 &&
         std::min(layer.out[2], layer.out[3]) >= 4;
}

Kernel kernel(const layers::Convolution& layer, const Fusion& fusion, Layout given) {
  const Index filters = layer.weight[0];
  const Index channels = layer.weight[1];
  const Layout data = given.block % kLanes == 0 ? given : Layout{kLanes};
  // The layout that the data came in is the one that oneDNN's next layer is likely to want.
  const Layout out{data.block == kLanes ? kLanes : filters};
  const Move pack = [=](const float* in, float* to) {
    transform_weights(in, filters, channels, to);
  };
  return {"winograd",
          data,
          out,
          {{-kPoints, filters}, kPoints * channels * filters, pack},
          [=](const Operands& at) {
            in_batches(Layer(layer, fusion, data, out, at), tile_count(layer.out), channels,
                       filters);
          }};
}

}  // namespace mxnet::core::fused::winograd
