// A layer's data as the left factor of a product, in which each output pixel's window is a row.
#pragma once

#include "base/buffers.h"
#include "kernels/conv/conv.h"

namespace mxnet::core::kernels {

/// The windows are read where they lie. Only for padding, or to convert it, is the data copied.
class Patches {
 public:
  /// The memory that one thread needs for some rows.
  struct Room {
    Buffer copy;
    std::vector<Index> starts;
    /// Of each row, where floats have been put on grids.
    std::vector<QuantParams> quants;
  };

  /// `given` has the channels last, or is row-major floats if `integers` is null.
  Patches(const Geometry& layer, const micro::IntegerKernels* integers, Layout given);

  /// In bytes from a window's start.
  const std::vector<Index>& runs() const { return runs_; }
  Index element_size() const { return element_; }

  Room room_for(Index rows) const;

  /// Sets what the product has of `a`, for these rows of the result.
  void lend(const void* data, Index data_first, Range rows, Room& room,
            micro::Product& product) const;

 private:
  void copy_row(const void* data, Index row, Index data_first, char* to, Room& room) const;
  void pad(char* to, Index pixels) const;

  Geometry layer_;
  Layout given_;
  Index element_;
  bool int8_;
  bool copies_;
  /// From one pixel to the next, and from one row to the next, of what the product reads.
  Index pixel_bytes_;
  Index row_bytes_;
  std::vector<Index> runs_;
};

/// Gives the product an `a` as AMX reads it: a matrix of whole tiles, with `words` in a row.
[[nodiscard]] Buffer gather(Index words, micro::Product& product);

/// The finest grid that holds zero exactly, and all from `low` to `high`.
QuantParams quant_params_for(micro::Bounds range);

}  // namespace mxnet::core::kernels
