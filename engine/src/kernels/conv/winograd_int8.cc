// Winograd's F(2 x 2, 3 x 3) for int8. The transformed values fit int16, so the accumulators equal
// those of `direct` exactly.
#include <array>

#include "base/buffers.h"
#include "kernels/conv/tiling.h"
#include "kernels/gemm/panels.h"

namespace mxnet::core::kernels {
namespace {

constexpr Index kPoints = 16;

class TiledBytes {
 public:
  TiledBytes(const Geometry& layer, const Fusion& fusion, QuantParams given)
      : tiling_(layer, 2),
        panels_(layer.out.channels),
        packed_(IntegerPanels::in_points({layer.out.channels, layer.data.channels, 9})),
        bounds_(fusion.bounds),
        given_(given),
        addend_(fusion.addend),
        out_(fusion.out),
        zeros_(static_cast<std::size_t>(layer.data.channels),
               static_cast<std::uint8_t>(given.zero_point)),
        batch_(weight_bytes() > micro::cache_bytes() / 2 ? 48 : 24) {}

  Packing packing() const { return packed_.packing(); }

  Stage stage() const {
    const Geometry& layer = tiling_.layer;
    const Index lanes = micro::kernels().lanes;
    Stage stage{layer.data, layer.out, layer.down, given_, addend_, out_, tiling_.size};
    panels_.share_out(stage);
    stage.unshared_row_cycles = tiling_.per_row(2 * kPoints * packed_.depth / lanes);
    stage.row_cycles =
        stage.unshared_row_cycles +
        tiling_.per_row(kPoints * panels_.whole_width() * (packed_.depth + 6) / (2 * lanes));
    stage.weight_bytes = weight_bytes();
    stage.least_rows = ceil_div(batch_, tiling_.across) * tiling_.size;
    stage.run = [own = *this](const Operands& at, const Part& part) { own.run(at, part); };
    return stage;
  }

 private:
  Index weight_bytes() const { return packed_.totals() * 4; }

  void run(const Operands& at, const Part& part) const {
    const Range all = tiling_.tiles_of(part), own = panels_.of(part);
    const Index batches = parts_of_about(batch_, all);
    const Index most = ceil_div(all.size(), batches), panel_size = most * micro::kernels().panel;
    // In words. An extra cache line in the stride avoids cache set conflicts between points.
    const Index in_step = ceil_div(most * packed_.depth, 32) * 32 + 16, out_step = panel_size + 16;
    const Buffer scratch = borrow(kPoints * (in_step + out_step) + 4 * panel_size);
    auto* const points = reinterpret_cast<std::int16_t*>(scratch.get());
    auto* const products = reinterpret_cast<std::int32_t*>(scratch.get() + kPoints * in_step);
    const auto weights_of = [&](Index panel) {
      return byte_offset(at.weights, panels_.first(panel) * packed_.words() * 4);
    };
    const Index channels = packed_.filters.channels, run = 0;
    for (Index batch = 0; batch < batches; ++batch) {
      const Range some = even_part(all, batch, batches);
      std::array<const std::uint8_t*, kPoints> pixels{};
      for (Index i = 0; i < some.size(); ++i) {
        tiling_.patch(some.first + i, at, part, zeros_.data(), pixels.data());
        packed_.kernels->winograd->read(pixels.data(), channels, points + i * channels,
                                        2 * in_step);
      }
      for (Index panel = own.first; panel < own.end; ++panel) {
        micro::Product product{some.size(),
                               panels_.width(panel),
                               nullptr,
                               channels * 2,
                               nullptr,
                               4,
                               &run,
                               1,
                               packed_.depth,
                               weights_of(panel),
                               panels_.width(panel) * 4};
        product.c_row = micro::kernels().panel;
        product.ahead_bytes = packed_.depth * product.b_row;
        for (Index point = 0; point < kPoints; ++point, product.b += product.ahead_bytes) {
          product.a = byte_offset(points, point * in_step * 4);
          product.c = products + point * out_step;
          const bool last = point + 1 == kPoints && panel + 1 == own.end;
          product.ahead = last ? weights_of(own.first) : product.b + product.ahead_bytes;
          packed_.kernels->product(product);
        }
        write(at, part, some, panel, products, out_step);
      }
    }
  }

  // Uses the scratch memory after `products` for the output accumulators.
  void write(const Operands& at, const Part& part, Range some, Index panel, std::int32_t* products,
             Index step) const {
    const Image& out = tiling_.layer.out;
    const Index first = panels_.first(panel), width = micro::kernels().panel;
    const std::array sums{products + kPoints * step,
                          products + kPoints * step + 2 * some.size() * width};
    for (Index i = some.first, count = 0; i < some.end; i += count) {
      const Tiling::Tile own = tiling_.tile(i);
      count = std::min(some.end - i, tiling_.across - i % tiling_.across);
      packed_.kernels->winograd->write(products + (i - some.first) * width, step, count, sums[0],
                                       sums[1]);
      for (Index y = own.y; y < std::min(own.y + 2, out.height); ++y) {
        const Index row = own.sample * out.height + y - part.rows.first;
        const Index place = (row * out.width + own.x) * out.channels + first;
        micro::kernels().rescale(
            {std::min(2 * count, out.width - own.x),
             panels_.columns(panel),
             sums.data()[y - own.y],
             given_,
             nullptr,
             at.weights + packed_.totals() + first,
             at.weights + packed_.scales() + first,
             at.bias + first,
             {byte_offset(at.addend, place * element_bytes(addend_)), out.channels, addend_},
             bounds_,
             {byte_offset(at.out, place * element_bytes(out_)), out.channels, out_}});
      }
    }
  }

  Tiling tiling_;
  Panels panels_;
  IntegerPanels packed_;
  micro::Bounds bounds_;
  QuantParams given_;
  QuantParams addend_;
  QuantParams out_;
  std::vector<std::uint8_t> zeros_;
  Index batch_;
};

}  // namespace

std::optional<Kernel> winograd_int8(const Geometry& layer, const Fusion& fusion,
                                    QuantParams given) {
  const Index channels = layer.data.channels;
  if (micro::kernels().integers.winograd == nullptr || !Tiling::fits(layer) ||
      channels % micro::kernels().panel != 0 || channels * 9 * 4 > kMostIntegerTerms) {
    return std::nullopt;
  }
  const TiledBytes tiled(layer, fusion, given);
  Stage stage = tiled.stage();
  // The direct int8 kernel does 5 multiplications in the time that the int16 kernel does 4.
  const Index weights = 9 * channels * Panels(layer.out.channels).whole_width();
  const Index products =
      layer.out.rows() * layer.out.width * weights / (5 * micro::kernels().lanes);
  if (cycles_of(stage.row_cycles * layer.out.rows(), stage.weight_bytes) >
      cycles_of(products, weights) / 8 * 7) {
    return std::nullopt;
  }
  return kernel_of("int8", std::move(stage), tiled.packing());
}

}  // namespace mxnet::core::kernels
