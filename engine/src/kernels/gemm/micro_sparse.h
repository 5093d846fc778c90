// GEMM that skips the zeros of `a`. A tile is one row by several panels, so weights are never
// reused from a register. That pays only while they come from the L1 cache.
#pragma once

#include "kernels/gemm/micro_product.h"

namespace mxnet::core::micro {

/// The block size of the reduction dimension. A block's weights take up to 24 KB.
constexpr int kChunkWords = 64;

/// A block of one run. Between chunks, the accumulators are stored in `carried`.
struct Chunk {
  Index start;  ///< In bytes, within a row.
  const char* b;
  Index panel_bytes;
  Index words;
  float* carried;
  bool is_first;
  bool is_last;
};

/// A bit for each word of a chunk that is not zero.
template <typename V>
INLINED std::uint64_t not_zero(const float* values, Index count) {
  std::uint64_t bits = 0;
  if (count == kChunkWords) {
    UNROLLED for (int at = 0; at < kChunkWords; at += V::kLanes) {
      bits |= V::load(values + at).not_zero() << at;
    }
  } else {
    for (Index at = 0; at < count; at += V::kLanes)
      bits |= V::load(values + at, lanes_at<V>(at, count)).not_zero() << at;
  }
  return bits;
}

template <typename V, int kPanels, int kVectors>
INLINED void add_word(V factor, const float* const (&panels)[kPanels], Index word,
                      V (&sums)[kVectors]) {
  UNROLLED for (int j = 0; j < kVectors; ++j) {
    const Index at = (word * V::kPanelVectors + j % V::kPanelVectors) * V::kLanes;
    sums[j] = fma(factor, V::load(panels[j / V::kPanelVectors] + at), sums[j]);
  }
}

/// Returns false, with nothing done, if a weight is not finite: skipping 0 * inf would hide a NaN.
template <typename V, int kPanels>
NOT_INLINED bool add_chunk(const Product& work, const Chunk chunk) {
  constexpr int kVectors = kPanels * V::kPanelVectors;
  const float* panels[kPanels];
  UNROLLED for (int i = 0; i < kPanels; ++i) {
    panels[i] = reinterpret_cast<const float*>(chunk.b + i * chunk.panel_bytes);
  }
  // The test also brings the weights into the cache.
  V sums[1][kVectors];
  fill_tile(sums, V::all(0));
  for (Index word = 0; word < chunk.words; ++word) add_word(V::all(0), panels, word, sums[0]);
  UNROLLED for (int j = 1; j < kVectors; ++j) sums[0][0] = sums[0][0] + sums[0][j];
  if (sums[0][0].not_zero() != 0) return false;

  const auto words_of = [&](Index row) {
    return reinterpret_cast<const float*>(row_of<V>(work, row) + chunk.start);
  };
  // Compute the mask one row ahead, so that the loop's exit branch resolves early.
  std::uint64_t next = not_zero<V>(words_of(0), chunk.words);
  for (Index row = 0; row < work.rows; ++row) {
    std::uint64_t bits = next;
    if (row + 1 < work.rows) next = not_zero<V>(words_of(row + 1), chunk.words);
    if (chunk.is_last) fetch_results<V, 1, kVectors>(work, row);
    float* const own = chunk.carried + row * kVectors * V::kLanes;
    if (chunk.is_first) {
      start_tile(work, 0, sums);
    } else {
      UNROLLED for (int j = 0; j < kVectors; ++j) sums[0][j] = V::load(own + j * V::kLanes);
    }
    for (const float* const a = words_of(row); bits != 0; bits &= bits - 1) {
      const Index word = V::lowest_bit(bits);
      add_word(V::all(a[word]), panels, word, sums[0]);
    }
    if (chunk.is_last) {
      store_tile(work, row, sums);
    } else {
      UNROLLED for (int j = 0; j < kVectors; ++j) sums[0][j].store(own + j * V::kLanes, V::kLanes);
    }
  }
  return true;
}

template <typename V, int kPanels>
bool add_chunks(const Product& work, Index panel_bytes, float* carried) {
  for (Index run = 0; run < work.run_count; ++run) {
    for (Index first = 0; first < work.depth; first += kChunkWords) {
      const bool ends_run = first + kChunkWords >= work.depth;
      const Chunk chunk{work.runs[run] + first * work.a_step,
                        work.b + (run * work.depth + first) * work.b_row,
                        panel_bytes,
                        ends_run ? work.depth - first : kChunkWords,
                        carried,
                        run == 0 && first == 0,
                        ends_run && run + 1 == work.run_count};
      if (!add_chunk<V, kPanels>(work, chunk)) return false;
    }
  }
  return true;
}

template <typename V>
void multiply_sparse(const Product& work, Index panel_bytes, float* carried) {
  const Index width = V::kPanelVectors * V::kLanes, panels = (work.columns + width - 1) / width;
  bool done = false;
  with_count<kMostSparsePanels, kLeastSparsePanels>(panels, [&](auto count) {
    done = add_chunks<V, decltype(count)::kIs>(work, panel_bytes, carried);
  });
  for (Index i = 0; !done && i < panels; ++i) {
    Product one = work;
    one.columns = i + 1 < panels ? width : work.columns - i * width;
    one.b += i * panel_bytes;
    one.c = static_cast<float*>(work.c) + i * width;
    one.ahead_bytes = 0;
    if (one.bias != nullptr) one.bias += i * width;
    if (one.addend != nullptr) one.addend += i * width;
    multiply<V, FloatWords<V>>(one);
  }
}

}  // namespace mxnet::core::micro
