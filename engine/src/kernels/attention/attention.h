// softmax(scale * query * key + mask) * value, one head at a time, so the scores stay in the cache.
#pragma once

#include "mxnet_core/softmax.h"
#include "vendor/blas.h"

namespace mxnet::core::kernels {

/// The offset and strides of the per-head matrices in an array.
struct Stack {
  blas::GemmOperand factor(const float* array, Index head, Index first_row = 0) const {
    return {array + start(head) + first_row * (transposed ? 1 : stride), transposed, stride};
  }

  blas::Result product(float* array, Index head, Index first_row = 0) const {
    return {array + start(head) + first_row * stride, stride};
  }

  Index start(Index head) const { return offset + head * step + head / heads * skip; }

  Index offset = 0;
  Index step = 0;    ///< From one head to the next.
  Index stride = 0;  ///< From one row in memory to the next.
  bool transposed = false;
  Index heads = 1;  ///< Per sample.
  Index skip = 0;   ///< Added to `step` between samples.
};

/// For an array whose last two axes are the matrices.
Stack stacked(const Shape& array, bool transposed);

/// For an array of shape (batch, rows, heads, columns).
Stack interleaved_heads(const Shape& array, bool transposed);

/// Each query is (rows, depth), each key (depth, columns), and each value (columns, width).
struct Heads {
  Stack query;
  Stack key;
  Stack value;
  Stack out;
  Index depth = 0;
  Index width = 0;
  float scale = 1;
};

/// For MXNet's interleaved_matmul operators, given the shape of the array of keys and values.
Heads interleaved(bool self, Index heads, const Shape& array);

struct Attention {
  Heads heads;
  Shape scores;          ///< (heads..., rows, columns)
  SoftmaxParam softmax;  ///< Over the last axis.
  bool bfloat16 = false;
};

/// No tensor is empty.
void attend(const Attention& attention, const float* query, const float* key, const float* value,
            const std::optional<Input>& mask, const Lengths& lengths, float* out);

}  // namespace mxnet::core::kernels
