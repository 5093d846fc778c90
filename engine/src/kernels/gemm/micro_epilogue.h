// A Rescaling of a tile's sums, while those are in registers. It gives what `rescale` gives.
#pragma once

#include "tiles/loops/common.h"

namespace mxnet::core::tiles {

template <typename V>
class Ending {
 public:
  explicit Ending(const Product& product)
      : addend_(product.rescaling->addend),
        out_(product.rescaling->out),
        places_(product.places),
        columns_(product.columns),
        read_(addend_.grid),
        bytes_(out_.grid.step != 0 ? out_.grid : Grid{1, 0}, product.rescaling->bounds),
        floats_({}, product.rescaling->bounds) {
    const Rescaling& work = *product.rescaling;
    for (Index j = 0, at = 0; at < columns_; ++j, at += V::kLanes) {
      const Index lanes = lanes_at<V>(at, columns_);
      scales_[j] = V::load(work.scales + at, lanes) * V::all(work.grid.step);
      shifts_[j] = fma(V::all(-work.grid.zero) * V::load(work.totals + at, lanes), scales_[j],
                       V::load(work.bias + at, lanes));
    }
  }

  /// The addend of the rows from `top`. Fetching their results too only holds up the product.
  template <int kRows, int kVectors>
  INLINED void fetch(Index top) const {
    if (addend_.data == nullptr) return;
    with_type(addend_.grid, [&](auto type) {
      using T = decltype(type);
      constexpr int kLine = 64 / sizeof(T);
      UNROLLED for (int i = 0; i < kRows; ++i) {
        const T* const first = static_cast<const T*>(addend_.data) + place(top + i) * addend_.row;
        UNROLLED for (int j = 0; j < kVectors * V::kLanes; j += kLine) V::fetch(first + j);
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
    if (addend_.data != nullptr && addend_.grid.step != 0) {
      add(read_, places, last, values);
    } else if (addend_.data != nullptr) {
      add(Reader<V, float>({}), places, last, values);
    }
    out_.grid.step != 0 ? write(bytes_, places, last, values)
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

}  // namespace mxnet::core::tiles
