// The int8 epilogue: turns int32 accumulators into float or requantized outputs.
#pragma once

#include "kernels/common/micro_io.h"

namespace mxnet::core::micro {

/// Handles kVectors vectors of columns, each with `lanes` lanes.
template <typename V, typename Addend, typename Out, int kVectors>
INLINED void rescale_vectors(const Rescaling& work, Index first, Index lanes) {
  const Reader<V, Addend> read(work.addend.quant);
  const Writer<V, Out> write(work.out.quant, work.bounds);
  const bool by_row = work.row_quants != nullptr;
  V totals[kVectors], scales[kVectors], shifts[kVectors];
  UNROLLED for (int j = 0; j < kVectors; ++j) {
    const Index at = first + j * V::kLanes;
    totals[j] = V::load(work.totals + at, lanes);
    scales[j] = V::load(work.scales + at, lanes) * V::all(by_row ? 1 : work.quant.scale);
    shifts[j] = fma(V::all(by_row ? 0 : -work.quant.zero_point) * totals[j], scales[j],
                    V::load(work.bias + at, lanes));
  }
  for (Index i = 0; i < work.rows; ++i) {
    V values[kVectors];
    const std::int32_t* sums = work.sums + i * V::kPanelVectors * V::kLanes + first;
    UNROLLED for (int j = 0; j < kVectors; ++j) values[j] = V::of_integers(sums + j * V::kLanes);
    if (by_row) {
      const V zero = V::all(-work.row_quants[i].zero_point),
              step = V::all(work.row_quants[i].scale);
      UNROLLED for (int j = 0; j < kVectors; ++j) values[j] =
          fma(zero, totals[j], values[j]) * step;
    }
    UNROLLED for (int j = 0; j < kVectors; ++j) values[j] = fma(values[j], scales[j], shifts[j]);
    // Prefetch the next block of rows, to overlap with its GEMM.
    if (work.addend.data != nullptr) {
      const auto* addend =
          static_cast<const Addend*>(work.addend.data) + i * work.addend.row + first;
      UNROLLED for (int j = 0; j < kVectors; ++j) {
        values[j] = values[j] + read(addend + j * V::kLanes, lanes);
        V::prefetch_l2(addend + work.rows * work.addend.row + j * V::kLanes);
      }
    }
    Out* out = static_cast<Out*>(work.out.data) + i * work.out.row + first;
    UNROLLED for (int j = 0; j < kVectors; ++j) {
      write(values[j], out + j * V::kLanes, lanes);
      V::prefetch_l2(out + work.rows * work.out.row + j * V::kLanes);
    }
  }
}

template <typename V, typename Addend, typename Out>
void rescale_as(const Rescaling work) {
  if (work.columns == V::kPanelVectors * V::kLanes)
    return rescale_vectors<V, Addend, Out, V::kPanelVectors>(work, 0, V::kLanes);
  for (Index at = 0; at < work.columns; at += V::kLanes)
    rescale_vectors<V, Addend, Out, 1>(work, at, lanes_at<V>(at, work.columns));
}

template <typename V>
void rescale(const Rescaling& work) {
  with_type<V>(work.addend.quant, [&](auto in) {
    with_type<V>(work.out.quant,
                 [&](auto out) { rescale_as<V, decltype(in), decltype(out)>(work); });
  });
}

/// As `rescale`, on a tile whose accumulators are still in registers.
template <typename V>
class Epilogue {
 public:
  explicit Epilogue(const Product& product)
      : addend_(product.rescaling->addend),
        out_(product.rescaling->out),
        places_(product.places),
        columns_(product.columns),
        read_(addend_.quant),
        bytes_(out_.quant.scale != 0 ? out_.quant : QuantParams{1, 0}, product.rescaling->bounds),
        floats_({}, product.rescaling->bounds) {
    const Rescaling& work = *product.rescaling;
    for (Index j = 0, at = 0; at < columns_; ++j, at += V::kLanes) {
      const Index lanes = lanes_at<V>(at, columns_);
      scales_[j] = V::load(work.scales + at, lanes) * V::all(work.quant.scale);
      shifts_[j] = fma(V::all(-work.quant.zero_point) * V::load(work.totals + at, lanes),
                       scales_[j], V::load(work.bias + at, lanes));
    }
  }

  /// Prefetches the addend of the rows from `top`. Prefetching the output too only slows the GEMM.
  template <int kRows, int kVectors>
  INLINED void fetch(Index top) const {
    if (addend_.data == nullptr) return;
    with_type<V>(addend_.quant, [&](auto type) {
      using T = decltype(type);
      constexpr int kLine = 64 / sizeof(T);
      UNROLLED for (int i = 0; i < kRows; ++i) {
        const T* const first = static_cast<const T*>(addend_.data) + place(top + i) * addend_.row;
        UNROLLED for (int j = 0; j < kVectors * V::kLanes; j += kLine) V::prefetch(first + j);
      }
    });
  }

  template <int kRows, int kVectors>
  INLINED void store(Index top, V (&values)[kRows][kVectors]) const {
    const Index last = columns_ - (kVectors - 1) * V::kLanes;
    Index places[kRows];
    UNROLLED for (int i = 0; i < kRows; ++i) {
      places[i] = place(top + i);
      UNROLLED for (int j = 0; j < kVectors; ++j) {
        values[i][j] = fma(values[i][j], scales_[j], shifts_[j]);
      }
    }
    if (addend_.data != nullptr && addend_.quant.scale != 0) {
      add(read_, places, last, values);
    } else if (addend_.data != nullptr) {
      add(Reader<V, float>({}), places, last, values);
    }
    out_.quant.scale != 0 ? write(bytes_, places, last, values)
                          : write(floats_, places, last, values);
  }

 private:
  INLINED Index place(Index row) const { return places_ != nullptr ? places_[row] : row; }

  template <typename T, int kRows, int kVectors>
  INLINED void add(const Reader<V, T> read, const Index* places, Index last,
                   V (&values)[kRows][kVectors]) const {
    UNROLLED for (int i = 0; i < kRows; ++i) {
      const T* const from = static_cast<const T*>(addend_.data) + places[i] * addend_.row;
      UNROLLED for (int j = 0; j < kVectors; ++j) {
        values[i][j] =
            values[i][j] + read(from + j * V::kLanes, j + 1 < kVectors ? V::kLanes : last);
      }
    }
  }

  template <typename T, int kRows, int kVectors>
  INLINED void write(const Writer<V, T> writer, const Index* places, Index last,
                     const V (&values)[kRows][kVectors]) const {
    T* const out = static_cast<T*>(out_.data);
    const Index row = out_.row;
    UNROLLED for (int i = 0; i < kRows; ++i) writer(values[i], out + places[i] * row, last);
  }

  Source addend_;
  Target out_;
  const Index* places_;
  Index columns_;
  Reader<V, std::uint8_t> read_;
  Writer<V, std::uint8_t> bytes_;
  Writer<V, float> floats_;
  V scales_[V::kPanelVectors] = {};
  V shifts_[V::kPanelVectors] = {};
};

}  // namespace mxnet::core::micro
