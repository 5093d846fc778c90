#include "inference/attention.h"

#include <algorithm>

#include "blocks.h"
#include "layers.h"
#include "parallel.h"
#include "simd.h"

namespace mxnet::core::inference {

Value attend(const Attention& attention, const Input& query, const Input& key,
             const std::optional<Input>& mask, const Lengths& lengths, const Input& value) {
  const Shape shape = dot_shape(attention.scoring, query.shape(), key.shape());
  check_lengths(attention.softmax, shape, lengths);
  Value out = Value::fresh(dot_shape(attention.mixing, shape, value.shape()));
  const Index heads = extent_of(shape, 0, shape.size() - 2);
  const Index rows = shape[shape.size() - 2];
  const Index columns = shape.back();
  const Index depth = query.size() / heads / rows;
  const Index width = out.shape.back();
  const Strided mask_view = Strided::broadcast(mask ? mask->shape() : Shape(), shape);
  const auto coldness = static_cast<float>(1 / attention.softmax.temperature);

  // A long sequence is cut into bands of rows, unless they are not contiguous in the query.
  const Index band =
      attention.scoring.transpose_a ? rows : std::min(rows, std::max<Index>(48, 32768 / columns));
  const Index bands = (rows + band - 1) / band;
  for_each_block(heads * bands, items_per_task(band * columns * 8), [&](Index first, Index count) {
    const Buffer scratch = borrow((band + 1) * columns);
    float* scores = scratch.get();
    for (Index task = first; task < first + count; ++task) {
      const Index head = task / bands;
      const Index top = head * rows + task % bands * band;
      const Index height = std::min(band, (head + 1) * rows - top);
      layers::gemm(height, columns, depth,
                   {query.data() + top * depth, attention.scoring.transpose_a},
                   {key.data() + head * columns * depth, attention.scoring.transpose_b},
                   numerics::Write::kReplace, scores);
      for (Index row = top; row < top + height; ++row) {
        float* x = scores + (row - top) * columns;
        const float scale = attention.scale;
        if (mask) {
          const float* m =
              mask_view.read(mask->data(), row * columns, columns, scores + band * columns);
          simd::fill(columns, x, [=](Index i) { return x[i] * scale + m[i]; });
        } else if (scale != 1) {
          simd::fill(columns, x, [=](Index i) { return x[i] * scale; });
        }
        softmax_row(x, lengths ? lengths->data()[row] : columns, columns, coldness, false, x);
      }
      layers::gemm(height, width, columns, numerics::plain(scores),
                   {value.data() + head * columns * width, attention.mixing.transpose_b},
                   numerics::Write::kReplace, out.memory.get() + top * width);
    }
  });
  return out;
}

}  // namespace mxnet::core::inference
