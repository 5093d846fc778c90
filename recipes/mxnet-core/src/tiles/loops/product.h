// Matrix products. A tile of results stays in registers for the whole depth.
#pragma once

#include "tiles/loops/common.h"

namespace mxnet::core::tiles {

constexpr int kTileRows = 6;

/// The words of a Product of floats. Those of integers are in vectors/.
template <typename V>
struct FloatWords {
  using Vector = V;
  static constexpr Index kPerWord = 1;

  INLINED static V zero() { return V::all(0); }
  INLINED static V load(const char* from) { return V::load(reinterpret_cast<const float*>(from)); }
  INLINED static V all(const char* from) { return V::all(*reinterpret_cast<const float*>(from)); }
  INLINED static V add_product(V sum, V a, V b) { return fma(a, b, sum); }
};

template <typename V, int kRows, int kVectors>
INLINED void store_tile(const Product& work, Index top, V (&sums)[kRows][kVectors]) {
  const auto lanes = [last = work.columns - (kVectors - 1) * V::kLanes](int j) {
    return j + 1 < kVectors ? V::kLanes : last;
  };
  if (const float* bias = work.bias) {
    UNROLLED for (int j = 0; j < kVectors; ++j) {
      const V term = V::load(bias + j * V::kLanes, lanes(j));
      UNROLLED for (auto& row : sums) row[j] = row[j] + term;
    }
  }
  if (const float* addend = work.addend) {
    UNROLLED for (int i = 0; i < kRows; ++i) {
      const float* row = addend + (top + i) * work.addend_row;
      UNROLLED for (int j = 0; j < kVectors; ++j) {
        sums[i][j] = sums[i][j] + V::load(row + j * V::kLanes, lanes(j));
      }
    }
  }
  const V low = V::all(work.bounds.low), high = V::all(work.bounds.high);
  const Index step = work.c_row;
  float* c = static_cast<float*>(work.c) + top * step;
  UNROLLED for (int i = 0; i < kRows; ++i) {
    UNROLLED for (int j = 0; j < kVectors; ++j) {
      sums[i][j].within(low, high).store(c + i * step + j * V::kLanes, lanes(j));
    }
  }
}

/// `ahead` moves on by `pace` bytes for each word.
template <typename V, typename Words, int kRows, int kVectors>
void multiply_tile(const Product& work, Index top, const char* ahead, Index pace) {
  using Vector = typename Words::Vector;
  Vector sums[kRows][kVectors];
  const char* a[kRows];
  UNROLLED for (int i = 0; i < kRows; ++i) {
    a[i] = work.a + (work.starts != nullptr ? work.starts[top + i] : (top + i) * work.a_row);
    UNROLLED for (int j = 0; j < kVectors; ++j) {
      sums[i][j] = Words::zero();
      if (Words::kPerWord == 1 && j * V::kLanes % 16 == 0) {
        V::fetch(static_cast<float*>(work.c) + (top + i) * work.c_row + j * V::kLanes);
        if (work.addend != nullptr)
          V::fetch(work.addend + (top + i) * work.addend_row + j * V::kLanes);
      }
    }
  }
  const char* b = work.b;
  const Index a_step = work.a_step, b_row = work.b_row;
  for (const Index* run = work.runs; run != work.runs + work.run_count; ++run) {
    Index at = *run;
    const Index end = at + work.depth * a_step;
    do {
      Vector row[kVectors];
      UNROLLED for (int j = 0; j < kVectors; ++j) row[j] = Words::load(b + j * V::kLanes * 4);
      UNROLLED for (int i = 0; i < kRows; ++i) {
        const Vector factor = Words::all(a[i] + at);
        UNROLLED for (int j = 0; j < kVectors; ++j) {
          sums[i][j] = Words::add_product(sums[i][j], factor, row[j]);
        }
      }
      V::fetch_for_later(ahead);
      ahead += pace;
      b += b_row;
      at += a_step;
    } while (at != end);
  }
  if constexpr (Words::kPerWord == 1) {
    store_tile(work, top, sums);
  } else {
    const Index step = work.c_row;
    std::int32_t* c = static_cast<std::int32_t*>(work.c) + top * step;
    UNROLLED for (int i = 0; i < kRows; ++i) {
      UNROLLED for (int j = 0; j < kVectors; ++j) {
        Words::store(sums[i][j], c + i * step + j * V::kLanes);
      }
    }
  }
}

template <typename V, typename Words>
void multiply(const Product& work) {
  // Tiles of nearly one height, since a low one cannot keep the processor busy.
  const Index tiles = (work.rows + kTileRows - 1) / kTileRows;
  const Index low = work.rows / tiles, taller = work.rows % tiles;
  const Index words = work.run_count * work.depth;
  const Index even = work.ahead_bytes / (tiles * words), pace = even < 64 ? even : 64;
  const char* ahead = pace != 0 ? work.ahead : work.b;
  with_count<V::kPanelVectors>((work.columns + V::kLanes - 1) / V::kLanes, [&](auto vectors) {
    for (Index tile = 0, top = 0; tile < tiles; ++tile) {
      const Index rows = low + (tile < taller ? 1 : 0);
      with_count<kTileRows>(rows, [&](auto height) {
        multiply_tile<V, Words, decltype(height)::kIs, decltype(vectors)::kIs>(
            work, top, ahead + tile * words * pace, pace);
      });
      top += rows;
    }
  });
}

template <typename V, typename Words>
IntegerKernels integer_kernels() {
  return {Words::kPerWord, 4 * kTileRows, 1, 1, multiply<V, Words>, nullptr};
}

}  // namespace mxnet::core::tiles
