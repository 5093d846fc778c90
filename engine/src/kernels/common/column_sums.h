// Sums down the columns of a row-major matrix, on all threads.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "base/parallel.h"
#include "simd/loops.h"

namespace mxnet::core {

/// For each column, the sums over the rows of the kCount floats that `terms(row, column)` gives.
/// Long columns are summed in double, so that the error does not grow with their length.
template <std::size_t kCount, typename Terms>
std::array<std::vector<double>, kCount> column_sums(Index rows, Index columns, Terms terms) {
  constexpr Index kRun = 64, kWidth = 512;
  const Index height = std::max(kRun, items_per_task(std::min(columns, kWidth)) / kRun * kRun);
  const Index down = (rows + height - 1) / height, across = (columns + kWidth - 1) / kWidth;
  std::array<std::vector<double>, kCount> sums;
  for (auto& one : sums) one.resize(static_cast<std::size_t>(std::max<Index>(down, 1) * columns));
  for_each_block(down * across, 1, [&](Index done, Index /*one*/) {
    // Go backwards: the previous pass left the end in cache, and the next one starts at the front.
    const Index task = down * across - 1 - done;
    const Index left = task % across * kWidth, width = std::min(kWidth, columns - left);
    const Index top = task / across * height, end = std::min(rows, top + height);
    simd::run_wide([=, &sums] {
      float run[kCount][kWidth];
      for (Index row = top; row < end;) {
        for (auto& one : run) std::fill_n(one, width, 0.0F);
        const Index stop = std::min(end, row + kRun);
        for (; row + 2 <= stop; row += 2) {
          for (Index j = 0; j < width; ++j) {
            const auto upper = terms(row, left + j), lower = terms(row + 1, left + j);
            for (std::size_t i = 0; i < kCount; ++i) run[i][j] += upper[i] + lower[i];
          }
        }
        for (; row < stop; ++row) {
          for (Index j = 0; j < width; ++j) {
            const auto last = terms(row, left + j);
            for (std::size_t i = 0; i < kCount; ++i) run[i][j] += last[i];
          }
        }
        for (std::size_t i = 0; i < kCount; ++i) {
          double* own = sums[i].data() + task / across * columns + left;
          for (Index j = 0; j < width; ++j) own[j] += run[i][j];
        }
      }
    });
  });
  for (auto& one : sums) {
    for (Index part = 1; part < down; ++part) {
      for (Index j = 0; j < columns; ++j) one.data()[j] += one.data()[part * columns + j];
    }
    one.resize(static_cast<std::size_t>(columns));
  }
  return sums;
}

}  // namespace mxnet::core
