// GEMM with so few rows that it is bound by reading the weights.
#pragma once

#include "kernels/common/micro_io.h"

namespace mxnet::core::micro {

template <typename V, int kRows, int kColumns>
void dots_tile(const DotProducts& work, Index top, Index left) {
  const Index depth = work.depth;
  const float *a = work.a + top * depth, *b = work.b + left * depth;
  V sums[kRows][kColumns] = {};
  const auto add = [&](Index at, Index lanes) {
    constexpr Index kAhead = 256;
    const Index ahead = at + kAhead + (at + kAhead < depth ? 0 : (kColumns - 1) * depth);
    UNROLLED for (int j = 0; j < kColumns; ++j) {
      const V weights = V::load(b + j * depth + at, lanes);
      V::kLanes == 16 ? V::prefetch(b + j * depth + ahead)
                      : V::prefetch_l2(b + (j + kColumns) * depth + at);
      UNROLLED for (int i = 0; i < kRows; ++i) {
        sums[i][j] = fma(V::load(a + i * depth + at, lanes), weights, sums[i][j]);
      }
    }
  };
  Index at = 0;
  for (; at + V::kLanes <= depth; at += V::kLanes) add(at, V::kLanes);
  if (at < depth) add(at, depth - at);
  UNROLLED for (int i = 0; i < kRows; ++i) {
    UNROLLED for (int j = 0; j < kColumns; ++j) {
      work.out[(top + i) * work.out_row + left + j] = sums[i][j].sum();
    }
  }
}

/// Each column is one memory stream. The registers for accumulators limit their number.
template <typename V>
constexpr int kColumnsOfOneRow = V::kLanes == 16 ? kStreams : 4;
template <typename V>
constexpr int kColumnsOfRows = V::kLanes == 16 ? 8 : 4;

template <typename V>
void dot_products(const DotProducts& work) {
  const Index most = work.rows == 1 ? kColumnsOfOneRow<V> : kColumnsOfRows<V>;
  for (Index left = 0; left < work.columns;) {
    const bool whole = left + most <= work.columns;
    for (Index top = 0; top < work.rows; top += 3) {
      with_count<3>(work.rows - top, [&](auto rows) {
        constexpr int kRows = decltype(rows)::kIs;
        !whole           ? dots_tile<V, kRows, 1>(work, top, left)
        : work.rows == 1 ? dots_tile<V, 1, kColumnsOfOneRow<V>>(work, top, left)
                         : dots_tile<V, kRows, kColumnsOfRows<V>>(work, top, left);
      });
    }
    left += whole ? most : 1;
  }
}

template <typename V>
void sparse_gemv_rows(const SparseGemv& work) {
  with_count<V::kPanelVectors>((work.columns + V::kLanes - 1) / V::kLanes, [&](auto vectors) {
    constexpr int kVectors = decltype(vectors)::kIs;
    V sums[kVectors] = {};
    for (Index i = 0; i < work.count; ++i) {
      const V factor = V::all(work.factors[i]);
      const float* row = work.b + work.places[i] * kVectors * V::kLanes;
      const float* later = work.b + work.places[i + kSparseGemvPrefetch] * kVectors * V::kLanes;
      UNROLLED for (int j = 0; j < kVectors; ++j) {
        V::prefetch_l2(later + j * V::kLanes);
        sums[j] = fma(factor, V::load(row + j * V::kLanes), sums[j]);
      }
    }
    UNROLLED for (int j = 0; j < kVectors; ++j) {
      sums[j].store(work.out + j * V::kLanes, lanes_at<V>(j * V::kLanes, work.columns));
    }
  });
}

}  // namespace mxnet::core::micro
