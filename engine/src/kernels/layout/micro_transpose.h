#pragma once

#include "kernels/common/micro_io.h"

namespace mxnet::core::micro {

template <typename V>
void transpose(Index rows, Index columns, const float* in, Index in_row, float* out,
               Index out_row) {
  for (Index top = 0; top < rows; top += V::kLanes) {
    const Index height = lanes_at<V>(top, rows);
    for (Index left = 0; left < columns; left += V::kLanes) {
      const Index width = lanes_at<V>(left, columns);
      V square[V::kLanes];
      UNROLLED for (int i = 0; i < V::kLanes; ++i) {
        square[i] = i < height ? V::load(in + (top + i) * in_row + left, width) : V{};
      }
      V::transpose(square);
      UNROLLED for (int i = 0; i < V::kLanes; ++i) {
        if (i < width) square[i].store(out + (left + i) * out_row + top, height);
      }
    }
  }
}

}  // namespace mxnet::core::micro
