#include "kernels/attention/attention.h"

#include <algorithm>
#include <cmath>

#include "base/buffers.h"
#include "base/parallel.h"
#include "kernels/common/strided.h"
#include "kernels/gemm/panels.h"
#include "kernels/norm/softmax.h"

namespace mxnet::core::kernels {

namespace {

// The packed B matrix of a single-threaded GEMM.
class Packed {
 public:
  Packed(Index rows, Index depth, Index columns, FloatFactors factors)
      : depth_(depth),
        panels_(columns),
        factors_(factors),
        memory_(borrow(depth * panels_.whole_width())),
        rounded_(factors.narrow() ? borrow(rows * factors.words(depth)) : nullptr) {
    std::fill_n(memory_.get(), depth * panels_.whole_width(), 0.0F);
  }

  void take(blas::GemmOperand b) {
    for (Index panel = 0; panel < panels_.count(); ++panel) {
      const Index first = panels_.first(panel), width = panels_.width(panel);
      const Index columns = panels_.columns(panel);
      float* out = memory_.get() + first * depth_;
      if (b.transposed) {
        micro::kernels().transpose(columns, depth_, b.data + first * b.stride, b.stride, out,
                                   width);
      } else {
        micro::kernels().map({depth_,
                              columns,
                              {b.data + first, b.stride, {}},
                              nullptr,
                              nullptr,
                              nullptr,
                              micro::kUnbounded,
                              {out, width, {}}});
      }
      if (factors_.narrow()) factors_.narrow()->pair_rows(depth_, width, out, out);
    }
  }

  void multiply(Index rows, blas::GemmOperand a, blas::Result c) const {
    const Index words = factors_.words(depth_);
    if (rounded_) {
      factors_.narrow()->narrow(rows, depth_, a.data, a.stride, rounded_.get(), words);
      a = {rounded_.get(), false, words};
    }
    const Index run = 0, lead = a.stride * 4;
    micro::Product product{rows,
                           0,
                           byte_offset(a.data, 0),
                           a.transposed ? 4 : lead,
                           nullptr,
                           a.transposed ? lead : 4,
                           &run,
                           1,
                           words};
    product.c_row = c.stride;
    for (Index panel = 0; panel < panels_.count(); ++panel) {
      product.columns = panels_.columns(panel);
      product.b = byte_offset(memory_.get() + panels_.first(panel) * depth_, 0);
      product.b_row = panels_.width(panel) * 4;
      product.c = c.data + panels_.first(panel);
      factors_.multiply(product);
    }
  }

 private:
  Index depth_;
  Panels panels_;
  FloatFactors factors_;
  Buffer memory_;
  Buffer rounded_;  ///< The A matrix in bfloat16, which is then not transposed.
};

}  // namespace

Stack stacked(const Shape& array, bool transposed) {
  return {0, array[array.size() - 2] * array.back(), array.back(), transposed};
}

Stack interleaved_heads(const Shape& array, bool transposed) {
  const Index row = array[2] * array[3];
  return {0, array[3], row, transposed, array[2], (array[1] - 1) * row};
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
  const bool one_mask_row = mask && (mask->shape().size() < 2 || mask->shape().end()[-2] == 1);
  const auto inverse_temperature = static_cast<float>(1 / attention.softmax.temperature);

  // Blocks the rows so that their scores stay in the L1 cache.
  const Index band = std::min(rows, std::max<Index>(12, 4096 / columns / 6 * 6));
  const Index bands = ceil_div(rows, band);
  const Index all = extent_of(shape, 0, shape.size() - 2) * bands;
  const Index parts =
      std::min<Index>(ceil_div(all, items_per_task(band * columns * 8)), threading::max_threads());
  for_each_block(parts, 1, [&](Index part, Index /*one*/) {
    const Buffer scratch = borrow((band + 1) * columns);
    float* scores = scratch.get();
    Packed keys(band, heads.depth, columns,
                FloatFactors(attention.bfloat16 && !heads.query.transposed));
    Packed values(band, columns, heads.width, FloatFactors(attention.bfloat16));
    const Range own = even_part({0, all}, part, parts);
    for (Index task = own.first; task < own.end; ++task) {
      const Index head = task / bands, top = task % bands * band;
      const Index height = std::min(band, rows - top);
      if (top == 0 || task == own.first) {
        keys.take(heads.key.factor(key, head));
        values.take(heads.value.factor(value, head));
      }
      keys.multiply(height, heads.query.factor(query, head, top), {scores, columns});
      const float* added = nullptr;
      for (Index line = 0; line < height; ++line) {
        const Index row = head * rows + top + line;
        const Index length = lengths ? lengths->data()[row] : columns;
        if (mask && (line == 0 || !one_mask_row))
          added = mask_view.read(mask->data(), row * columns, columns, scores + band * columns);
        float* x = scores + line * columns;
        micro::kernels().softmax({length, x, x, inverse_temperature, false, heads.scale, added});
        std::fill(x + length, x + columns, 0.0F);
      }
      values.multiply(height, {scores, false, columns}, heads.out.product(out, head, top));
    }
  });
}

}  // namespace mxnet::core::kernels
