#include "base/buffers.h"
#include "kernels/conv/conv.h"
#include "kernels/gemm/panels.h"

namespace mxnet::core::kernels {
namespace {

// Adds each output's terms, which lie in the columns of its window.
void add_taps(const Geometry& layer, Index rows, const float* terms, float* out) {
  const Index filters = layer.out.channels, taps = layer.across.kernel, width = layer.out.width;
  for (Index row = 0; row < rows;
       ++row, terms += layer.data.width * taps * filters, out += width * filters) {
    for (Index tap = 0; tap < taps; ++tap) {
      const Index shift = layer.across.start(0) + tap * layer.across.dilate;
      const Index first = std::max<Index>(0, -shift),
                  end = std::min(width, layer.data.width - shift);
      for (Index filter = 0; filter < filters; ++filter) {
        for (Index x = first; x < end; ++x)
          out[x * filters + filter] += terms[((x + shift) * taps + tap) * filters + filter];
      }
    }
  }
}

}  // namespace

Kernel by_taps(const Geometry& layer, micro::Bounds bounds, const Choose& choose) {
  const Index filters = layer.out.channels, taps = layer.across.kernel;
  const Image terms{layer.out.samples, layer.out.height, layer.data.width, taps * filters};
  const Kernel columns = choose({layer.data, terms, layer.down, {}});
  Stage stage = *columns.stage;
  stage.out = layer.out;
  stage.most_shares = 1;
  stage.row_cycles += terms.row_size();
  stage.run = [=, whole = stage, inner = columns.stage,
               zeros = std::vector<float>(static_cast<std::size_t>(terms.channels))](
                  const Operands& all, const Part& part) {
    const Index chunks =
        parts_of_about(std::max(whole.least_rows, 4 * layer.down.kernel), part.rows);
    for (Index i = 0; i < chunks; ++i) {
      const Range rows = even_part(part.rows, i, chunks);
      const Index skipped = (rows.first - part.rows.first) * layer.out.row_size(),
                  size = rows.size() * layer.out.row_size();
      const Buffer scratch = borrow(rows.size() * terms.row_size());
      inner->run({all.data, all.weights, zeros.data(), nullptr, scratch.get()},
                 {rows, part.data_first});
      float* const out = static_cast<float*>(all.out) + skipped;
      copy_rows(size / filters, filters, all.bias, 0, out, filters);
      add_taps(layer, rows.size(), scratch.get(), out);
      micro::kernels().map(
          {1, size, {out, 0, {}}, nullptr, nullptr, nullptr, bounds, {out, 0, {}}});
    }
  };
  const Index size = filters * layer.data.channels * layer.taps();
  const auto pack = [=, inner = columns.packing.pack](const float* in, float* out) {
    const Buffer turned = allocate(size);
    micro::kernels().transpose(size / taps, taps, in, taps, turned.get(), size / taps);
    inner(turned.get(), out);
  };
  Packing packing{{kTaps, taps}, columns.packing.floats, pack};
  packing.form.insert(packing.form.end(), columns.packing.form.begin(), columns.packing.form.end());
  return kernel_of(columns.name + " by taps", std::move(stage), std::move(packing));
}

}  // namespace mxnet::core::kernels
