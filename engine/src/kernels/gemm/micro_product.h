// The GEMM microkernel. A tile of accumulators stays in registers for the whole reduction.
#pragma once

#include "kernels/common/micro_io.h"
#include "kernels/gemm/micro_epilogue.h"

namespace mxnet::core::micro {

constexpr int kTileRows = 6;

/// Load, broadcast and multiply-add for a float Product. The integer versions are in kernels/isa/.
template <typename V>
struct FloatWords {
  using Vector = V;
  static constexpr Index kPerWord = 1;  ///< More than 1 only if the sums are integers.

  INLINED static V load(const char* from) { return V::load(reinterpret_cast<const float*>(from)); }
  INLINED static V all(const char* from) { return V::all(*reinterpret_cast<const float*>(from)); }
  INLINED static V add_product(V sum, V a, V b) { return fma(a, b, sum); }
};

/// Calls `body(accumulator, address, lanes)` for each vector of a tile. `step` is the row stride.
template <typename V, int kRows, int kVectors, typename T, typename Body>
INLINED void for_each_in_tile(V (&sums)[kRows][kVectors], T* first, Index step, Index columns,
                              const Body& body) {
  const Index last_lanes = columns - (kVectors - 1) * V::kLanes;
  const auto all = [&](Index lanes) {
    T* row = first;
    UNROLLED for (int i = 0; i < kRows; ++i, row += step) {
      UNROLLED for (int j = 0; j < kVectors; ++j) {
        body(sums[i][j], row + j * V::kLanes, j + 1 < kVectors ? V::kLanes : lanes);
      }
    }
  };
  last_lanes == V::kLanes ? all(V::kLanes) : all(last_lanes);
}

template <typename Vector, int kRows, int kVectors>
INLINED void fill_tile(Vector (&sums)[kRows][kVectors], Vector value) {
  UNROLLED for (int i = 0; i < kRows * kVectors; ++i) sums[i / kVectors][i % kVectors] = value;
}

template <typename V, int kRows, int kVectors>
INLINED void start_tile(const Product& work, Index top, V (&sums)[kRows][kVectors]) {
  if (work.bias != nullptr) {
    for_each_in_tile(sums, work.bias, 0, work.columns,
                     [](V& sum, const float* term, Index lanes) { sum = V::load(term, lanes); });
  } else if (work.row_bias != nullptr) {
    UNROLLED for (int i = 0; i < kRows * kVectors; ++i) {
      sums[i / kVectors][i % kVectors] = V::all(work.row_bias[top + i / kVectors]);
    }
  } else {
    fill_tile(sums, V::all(0));
  }
}

template <typename V, int kRows, int kVectors>
INLINED void store_tile(const Product& work, Index top, V (&sums)[kRows][kVectors]) {
  if (work.addend != nullptr) {
    for_each_in_tile(
        sums, work.addend + top * work.addend_row, work.addend_row, work.columns,
        [](V& sum, const float* term, Index lanes) { sum = sum + V::load(term, lanes); });
  }
  const V low = V::all(work.bounds.low), high = V::all(work.bounds.high);
  const auto store = [&](V sum, auto* to, Index lanes) { sum.within(low, high).store(to, lanes); };
  const Index first = top * work.c_row;
  if constexpr (kHasBfloat16<V>) {
    if (work.rounds) {
      return for_each_in_tile(sums, static_cast<Bfloat16*>(work.c) + first, work.c_row,
                              work.columns, store);
    }
  }
  for_each_in_tile(sums, static_cast<float*>(work.c) + first, work.c_row, work.columns, store);
}

template <typename V, int kRows, int kVectors, typename T>
INLINED void fetch_tile(const T* row, Index step) {
  constexpr int kLine = 64 / sizeof(T);
  UNROLLED for (int i = 0; i < kRows; ++i, row += step) {
    UNROLLED for (int j = 0; j < kVectors * V::kLanes; j += kLine) V::prefetch(row + j);
  }
}

template <typename V, int kRows, int kVectors>
INLINED void fetch_results(const Product& work, Index top) {
  if (kHasBfloat16<V> && work.rounds) {
    fetch_tile<V, kRows, kVectors>(static_cast<Bfloat16*>(work.c) + top * work.c_row, work.c_row);
  } else {
    fetch_tile<V, kRows, kVectors>(static_cast<float*>(work.c) + top * work.c_row, work.c_row);
  }
  if (work.addend != nullptr)
    fetch_tile<V, kRows, kVectors>(work.addend + top * work.addend_row, work.addend_row);
}

template <typename V, typename Words, int kRows, int kVectors>
INLINED void store_sums(const Product& work, Index top,
                        typename Words::Vector (&sums)[kRows][kVectors]) {
  const Index step = work.c_row;
  std::int32_t* c = static_cast<std::int32_t*>(work.c) + top * step;
  UNROLLED for (int i = 0; i < kRows; ++i) {
    UNROLLED for (int j = 0; j < kVectors; ++j) {
      Words::store(sums[i][j], c + i * step + j * V::kLanes);
    }
  }
}

template <typename V, typename Words, int kRows, int kVectors>
INLINED void end_tile(const Epilogue<V>& epilogue, Index top,
                      typename Words::Vector (&sums)[kRows][kVectors]) {
  V values[kRows][kVectors];
  UNROLLED for (int i = 0; i < kRows; ++i) {
    UNROLLED for (int j = 0; j < kVectors; ++j) {
      std::int32_t lanes[V::kLanes];
      Words::store(sums[i][j], lanes);
      values[i][j] = V::of_integers(lanes);
    }
  }
  epilogue.store(top, values);
}

template <typename V, typename Words, int kRows, int kVectors>
INLINED void add_word(const char* const (&a)[kRows], Index at, const char* b,
                      typename Words::Vector (&sums)[kRows][kVectors]) {
  typename Words::Vector row[kVectors];
  UNROLLED for (int j = 0; j < kVectors; ++j) row[j] = Words::load(b + j * V::kLanes * 4);
  UNROLLED for (int i = 0; i < kRows; ++i) {
    const auto factor = Words::all(a[i] + at);
    UNROLLED for (int j = 0; j < kVectors; ++j) {
      sums[i][j] = Words::add_product(sums[i][j], factor, row[j]);
    }
  }
}

/// The prefetch address `ahead` advances by `prefetch_step` bytes per word. Not inlined, since the
/// loop needs nearly every register.
template <typename V, typename Words, int kRows, int kVectors>
NOT_INLINED void multiply_tile(const Product& work, Index top, const char* ahead,
                               Index prefetch_step, const Epilogue<V>* epilogue) {
  using Vector = typename Words::Vector;
  const char* a[kRows];
  if (work.starts != nullptr) {
    UNROLLED for (int i = 0; i < kRows; ++i) a[i] = work.a + work.starts[top + i];
  } else {
    a[0] = work.a + top * work.a_row;
    UNROLLED for (int i = 1; i < kRows; ++i) a[i] = a[i - 1] + work.a_row;
  }
  Vector sums[kRows][kVectors];
  if constexpr (Words::kPerWord == 1) {
    fetch_results<V, kRows, kVectors>(work, top);
    start_tile(work, top, sums);
  } else {
    if (epilogue != nullptr) epilogue->template fetch<kRows, kVectors>(top);
    fill_tile(sums, Words::zero());
    if constexpr (Words::kSignedData) {
      UNROLLED for (int i = 0; i < kRows * kVectors; ++i) {
        sums[i / kVectors][i % kVectors] =
            Words::load(work.first_sums + i % kVectors * V::kLanes * 4);
      }
    }
  }
  const char* b = work.b;
  const Index a_step = work.a_step, b_row = work.b_row;
  // A tile one vector wide has too few accumulators to hide the latency, so it alternates two sets.
  constexpr bool kAlternates = Words::kPerWord == 1 && kVectors == 1;
  [[maybe_unused]] Vector odd_sums[kRows][kVectors] = {};
  for (const Index* run = work.runs; run != work.runs + work.run_count; ++run) {
    Index at = *run;
    const Index end = at + work.depth * a_step;
    do {
      add_word<V, Words>(a, at, b, sums);
      V::prefetch_l2(ahead);
      ahead += prefetch_step;
      b += b_row;
      at += a_step;
      if constexpr (kAlternates) {
        if (at == end) break;
        add_word<V, Words>(a, at, b, odd_sums);
        ahead += prefetch_step;
        b += b_row;
        at += a_step;
      }
    } while (at != end);
    if constexpr (Words::kPerWord > 1) b += work.b_gap;
  }
  if constexpr (kAlternates) {
    UNROLLED for (int i = 0; i < kRows; ++i) sums[i][0] = sums[i][0] + odd_sums[i][0];
  }
  if constexpr (Words::kPerWord == 1) {
    store_tile(work, top, sums);
  } else if (epilogue != nullptr) {
    end_tile<V, Words>(*epilogue, top, sums);
  } else {
    store_sums<V, Words>(work, top, sums);
  }
}

/// One integer tile of a whole panel, which is bound by reading the weights. Integer sums can be
/// reordered, so it reads kStreams parts of the panel in turn.
template <typename V, typename Words, int kRows>
NOT_INLINED void multiply_streams(const Product& work) {
  constexpr int kVectors = V::kPanelVectors;
  typename Words::Vector sums[kRows][kVectors];
  fill_tile(sums, Words::zero());
  const char* a[kRows];
  UNROLLED for (int i = 0; i < kRows; ++i) a[i] = row_of<V>(work, i) + work.runs[0];
  const Index depth = work.depth, length = (depth + kStreams - 1) / kStreams;
  for (Index first = 0; first < length; ++first) {
    for (Index word = first; word < depth; word += length) {
      const char* b = work.b + word * work.b_row;
      UNROLLED for (int j = 0; j < kVectors; ++j) {
        const auto weights = Words::load(b + j * V::kLanes * 4);
        V::prefetch(b + 2 * work.b_row + j * V::kLanes * 4);
        UNROLLED for (int i = 0; i < kRows; ++i) {
          sums[i][j] =
              Words::add_product(sums[i][j], Words::all(a[i] + word * work.a_step), weights);
        }
      }
    }
  }
  store_sums<V, Words>(work, 0, sums);
}

template <typename V, typename Words>
void multiply_tiles(const Product& work, const Epilogue<V>* epilogue) {
  // Balance the tile heights, since a short tile has too few accumulators to hide the latency.
  const Index tiles = (work.rows + kTileRows - 1) / kTileRows;
  const Index low = work.rows / tiles, taller = work.rows % tiles;
  const Index words = work.run_count * work.depth;
  const Index even = work.ahead_bytes / (tiles * words), prefetch_step = even < 64 ? even : 64;
  const char* ahead = prefetch_step != 0 ? work.ahead : work.b;
  with_count<V::kPanelVectors>((work.columns + V::kLanes - 1) / V::kLanes, [&](auto vectors) {
    for (Index top = 0; top < work.rows;) {
      const bool tall = top < taller * (low + 1);
      const Index end = tall ? taller * (low + 1) : work.rows;
      with_count<kTileRows>(low + (tall ? 1 : 0), [&](auto height) {
        constexpr int kRows = decltype(height)::kIs;
        for (; top < end; top += kRows, ahead += words * prefetch_step)
          multiply_tile<V, Words, kRows, decltype(vectors)::kIs>(work, top, ahead, prefetch_step,
                                                                 epilogue);
      });
    }
  });
}

template <typename V, typename Words>
void multiply(const Product& work) {
  if constexpr (Words::kPerWord > 1) {
    if (work.rescaling != nullptr) {
      const Epilogue<V> epilogue(work);
      return multiply_tiles<V, Words>(work, &epilogue);
    }
  }
  if constexpr (Words::kPerWord > 1 && V::kLanes == 16) {
    if (work.rows <= 4 && work.run_count == 1 && work.depth >= Index{16} * kStreams &&
        work.columns > (V::kPanelVectors - 1) * V::kLanes) {
      return with_count<4>(
          work.rows, [&](auto rows) { multiply_streams<V, Words, decltype(rows)::kIs>(work); });
    }
  }
  multiply_tiles<V, Words>(work, nullptr);
}

template <typename V, typename Words>
IntegerKernels integer_kernels() {
  IntegerKernels kernels{Words::kIsa, Words::kPerWord, 4 * kTileRows, 1, 1, multiply<V, Words>};
  kernels.rescale = true;
  return kernels;
}

}  // namespace mxnet::core::micro
