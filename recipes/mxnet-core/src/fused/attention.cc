#include "fused/attention.h"

#include <algorithm>
#include <cmath>

#include "backends/layers.h"
#include "base/buffers.h"
#include "base/parallel.h"
#include "base/simd.h"
#include "kernels/blocks.h"

namespace mxnet::core::fused {

Stack stacked(const Shape& array, bool transposed) {
  return {0, array[array.size() - 2] * array.back(), array.back(), transposed};
}

Heads interleaved(bool self, Index heads, const Shape& array) {
  const Index parts = self ? 3 : 2, depth = array[2] / heads / parts;
  const auto part = [&](Index which, Index of, bool transposed) {
    return Stack{which * depth, of * depth, array[1] * heads * of * depth, transposed};
  };
  return {part(0, self ? 3 : 1, false),
          part(parts - 2, parts, true),
          part(parts - 1, parts, false),
          part(0, 1, false),
          depth,
          depth,
          1 / std::sqrt(static_cast<float>(depth))};
}

void attend(const Attention& attention, const float* query, const float* key, const float* value,
            const std::optional<Input>& mask, const Lengths& lengths, float* out) {
  const Shape& shape = attention.scores;
  const Heads& heads = attention.heads;
  check_lengths(attention.softmax, shape, lengths);
  const Index rows = shape[shape.size() - 2];
  const Index columns = shape.back();
  const Strided mask_view = Strided::broadcast(mask ? mask->shape() : Shape(), shape);
  const auto coldness = static_cast<float>(1 / attention.softmax.temperature);

  // A long sequence is cut into bands of rows.
  const Index band = std::min(rows, std::max<Index>(48, 32768 / columns));
  const Index bands = (rows + band - 1) / band;
  const Index tasks = extent_of(shape, 0, shape.size() - 2) * bands;
  for_each_block(tasks, items_per_task(band * columns * 8), [&](Index first, Index count) {
    const Buffer scratch = borrow((band + 1) * columns);
    float* scores = scratch.get();
    for (Index task = first; task < first + count; ++task) {
      const Index head = task / bands;
      const Index top = task % bands * band;
      const Index height = std::min(band, rows - top);
      layers::gemm(height, columns, heads.depth, heads.query.factor(query, head, top),
                   heads.key.factor(key, head), numerics::Write::kReplace, scores);
      for (Index line = 0; line < height; ++line) {
        const Index row = head * rows + top + line;
        float* x = scores + line * columns;
        const float scale = heads.scale;
        if (mask) {
          const float* m =
              mask_view.read(mask->data(), row * columns, columns, scores + band * columns);
          simd::fill(columns, x, [=](Index i) { return x[i] * scale + m[i]; });
        } else if (scale != 1) {
          simd::fill(columns, x, [=](Index i) { return x[i] * scale; });
        }
        softmax_row(x, lengths ? lengths->data()[row] : columns, columns, coldness, false, x);
      }
      layers::gemm(height, heads.width, columns, numerics::plain(scores),
                   heads.value.factor(value, head), numerics::Write::kReplace,
                   heads.out.product(out, head, top));
    }
  });
}

}  // namespace mxnet::core::fused
