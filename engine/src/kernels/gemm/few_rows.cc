#include <algorithm>

#include "base/buffers.h"
#include "base/parallel.h"
#include "kernels/gemm/few_rows.h"
#include "kernels/gemm/panels.h"
#include "simd/loops.h"

namespace mxnet::core::kernels {
namespace {

using layers::FullyConnected;

// Output units per block.
constexpr Index kUnits = 48;

// The epilogue: bias, addend and bounds. `sums` has a row stride of `row`.
void complete(const FullyConnected& layer, micro::Bounds bounds, const Operands& at, Range rows,
              Range units, const float* sums, Index row) {
  const Index first = rows.first * layer.units + units.first, count = units.size();
  float* const out = static_cast<float*>(at.out) + first;
  const float* addend = at.addend ? static_cast<const float*>(at.addend) + first : nullptr;
  simd::run([=, bias = at.bias + units.first, step = layer.units] {
    for (Index i = 0; i < rows.size(); ++i) {
      for (Index j = 0; j < count; ++j) {
        const float x = sums[i * row + j] + bias[j] + (addend ? addend[i * step + j] : 0);
        out[i * step + j] = x < bounds.low ? bounds.low : x > bounds.high ? bounds.high : x;
      }
    }
  });
}

// Splits `count` items over as many threads as the layer's size justifies.
void share_out(const FullyConnected& layer, Index count, const std::function<void(Range)>& body) {
  const Index worth = layer.features * layer.units * ceil_div(layer.rows, 8) / (8 * kBlock);
  const Index parts = std::clamp<Index>(worth, 1, std::min<Index>(count, threading::max_threads()));
  for_each_block(parts, 1, [&](Index i, Index /*one*/) { body(even_part({0, count}, i, parts)); });
}

void for_each_group(const FullyConnected& layer, const std::function<void(Range)>& body) {
  share_out(layer, ceil_div(layer.units, kUnits), [&](Range groups) {
    for (Index i = groups.first; i < groups.end; ++i)
      body({i * kUnits, std::min(layer.units, (i + 1) * kUnits)});
  });
}

void by_dots(const FullyConnected& layer, micro::Bounds bounds, const Operands& at) {
  for_each_group(layer, [&](Range units) {
    std::vector<float> sums(static_cast<std::size_t>(layer.rows * kUnits));
    micro::kernels().dot_products({layer.rows, units.size(), layer.features,
                                   static_cast<const float*>(at.data),
                                   at.weights + units.first * layer.features, sums.data(), kUnits});
    complete(layer, bounds, at, {0, layer.rows}, units, sums.data(), kUnits);
  });
}

// Computes the transposed product: the weights are the A matrix, which needs no packing, and the
// data is packed as B.
void by_transposed_product(const FullyConnected& layer, micro::Bounds bounds, const Operands& at) {
  constexpr Index kWidest = 64, kMostTerms = 2048;
  const micro::Kernels& kernels = micro::kernels();
  const Panels panels(layer.rows);
  const Index features = layer.features, cuts = ceil_div(features, kMostTerms), run = 0;
  const Buffer data = borrow(panels.whole_width() * features);
  for_each_block(panels.count(), items_per_task(kernels.panel * features),
                 [&](Index i, Index count) {
                   for (const Index end = i + count; i < end; ++i) {
                     pack_panel({layer.rows, features, 1}, i, static_cast<const float*>(at.data),
                                data.get() + panels.first(i) * features);
                   }
                 });
  for_each_group(layer, [&](Range units) {
    alignas(64) float sums[kUnits * kWidest], rows[kWidest * kUnits];
    const float* weights = at.weights + units.first * features;
    const Index next_bytes = std::min(kUnits, layer.units - units.end) * features * 4;
    for (Index panel = 0; panel < panels.count(); ++panel) {
      const Index first = panels.first(panel), width = panels.width(panel);
      micro::Product product{units.size(), width, nullptr, features * 4, nullptr, 4, &run, 1};
      product.b_row = width * 4;
      product.c = sums;
      product.c_row = product.addend_row = width;
      product.ahead_bytes = next_bytes / (cuts * panels.count());
      for (Index cut = 0; cut < cuts; ++cut) {
        const Range terms = even_part({0, features}, cut, cuts);
        product.a = byte_offset(weights + terms.first, 0);
        product.depth = terms.size();
        product.b = byte_offset(data.get() + first * features + terms.first * width, 0);
        product.addend = cut == 0 ? nullptr : sums;
        product.ahead = byte_offset(weights + units.size() * features,
                                    (panel * cuts + cut) * product.ahead_bytes);
        kernels.product(product);
      }
      kernels.transpose(units.size(), panels.columns(panel), sums, width, rows, kUnits);
      complete(layer, bounds, at, {first, first + panels.columns(panel)}, units, rows, kUnits);
    }
  });
}

}  // namespace

Kernel unpacked(const FullyConnected& layer, const Fusion& fusion) {
  const auto way = 2 * layer.rows < micro::kernels().lanes ? by_dots : by_transposed_product;
  const auto run = [=, bounds = fusion.bounds](const Operands& at) { way(layer, bounds, at); };
  return {"unpacked", {}, {}, {}, run};
}

Kernel sparse_gemv(const FullyConnected& layer, const Fusion& fusion) {
  const Panels panels(layer.units);
  const auto run = [=, bounds = fusion.bounds](const Operands& at) {
    std::vector<Index> places(
        static_cast<std::size_t>(layer.features + micro::kSparseGemvPrefetch));
    std::vector<float> factors(places.size());
    Index count = 0;
    for (Index i = 0; i < layer.features; ++i) {
      places.data()[count] = i;
      factors.data()[count] = static_cast<const float*>(at.data)[i];
      count += factors.data()[count] != 0 ? 1 : 0;
    }
    share_out(layer, panels.count(), [&](Range own) {
      std::vector<float> sums(static_cast<std::size_t>(micro::kernels().panel));
      for (Index panel = own.first; panel < own.end; ++panel) {
        const Index first = panels.first(panel), columns = panels.columns(panel);
        micro::kernels().sparse_gemv_rows({count, places.data(), factors.data(),
                                           at.weights + first * layer.features, columns,
                                           sums.data()});
        complete(layer, bounds, at, {0, 1}, {first, first + columns}, sums.data(), 0);
      }
    });
  };
  return {"sparing", {}, {}, float_panels({layer.units, layer.features, 1}), run};
}

}  // namespace mxnet::core::kernels
