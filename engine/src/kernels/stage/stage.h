// The core's own kernels work on NHWC images, and can compute any range of output rows. So threads
// can split a layer, and several layers can run on a band of rows while it is in cache.
#pragma once

#include <algorithm>

#include "base/parallel.h"
#include "kernels/common/microkernels.h"
#include "kernels/stage/kernel.h"

namespace mxnet::core::kernels {

/// A half-open range. Image rows are numbered consecutively across the batch.
struct Range {
  Index size() const { return end - first; }

  Index first;
  Index end;
};

/// The extents of an NHWC tensor. A 1-D image or a matrix has a width of 1.
struct Image {
  /// From an NCW, NCHW or NCDHW shape. Each slice of a volume counts as a sample.
  static Image of(const Shape& shape);

  Index rows() const { return samples * height; }
  Index row_size() const { return width * channels; }

  Index samples;
  Index height;
  Index width;
  Index channels;
};

/// How a window moves along one axis.
struct Window {
  /// Along the height, or the width, of an Image. Each of the lists may be empty.
  static Window of(bool across, const Shape& kernel, const Shape& stride, const Shape& pad,
                   const Shape& dilate = {});

  Index extent() const { return (kernel - 1) * dilate + 1; }
  Index start(Index output) const { return output * stride - pad; }

  Index kernel = 1;
  Index stride = 1;
  Index pad = 0;
  Index dilate = 1;
};

/// The work of one call. `out` and `addend` in the Operands point at its first row, and `data` at
/// input row `data_first`.
struct Part {
  Range rows;
  Index data_first;
  /// The filters are split into `shares` equal parts, and this call computes part `share`.
  Index share = 0;
  Index shares = 1;
};

struct Stage {
  /// The rows of the data that these rows of the result read.
  Range reads(Range rows) const;

  /// A Part consists of whole strips. A strip is `strip` rows of one sample, or fewer at its end.
  Index strips() const;
  Range rows_of(Range strips) const;
  Range strips_of(Range rows) const;

  Index data_row_bytes() const { return data.row_size() * element_bytes(data_quant); }
  Index out_row_bytes() const { return out.row_size() * element_bytes(out_quant); }

  const void* addend_at(Index row, const void* whole) const;

  /// The channels of the result that the part computes.
  Range columns_of(const Part& part) const;

  /// Splits the part into runs of whole strips, whose results fit the cache as floats. It calls
  /// `body` with each, and with the operands moved to its first row.
  void for_each_chunk(const Operands& at, const Part& part,
                      const std::function<void(const Operands&, const Part&)>& body) const;

  Image data;
  Image out;
  Window down = {};
  QuantParams data_quant = {};
  QuantParams addend_quant = {};
  QuantParams out_quant = {};
  Index strip = 1;
  /// Whether the input cannot be addressed by row, because it is NCHW or a list of tensors.
  bool reads_whole = false;
  /// The filters are shared out in `most_shares` nearly equal runs, of whole `share_unit`s.
  Index most_shares = 1;
  Index share_unit = 1;

  // The cost model that divides the work among threads.
  Index row_cycles = 0;
  Index unshared_row_cycles = 0;  ///< The part of `row_cycles` that every share repeats.
  Index weight_bytes = 0;
  Index least_rows = 1;  ///< The fewest rows per Part that amortise reading the weights.

  std::function<void(const Operands&, const Part&)> run = {};
};

/// Splits the stage into one Part for each thread that is worth waking.
std::vector<Part> parts_of(const Stage& stage);

/// Wraps the stage as a kernel, for the calling thread's thread count.
Kernel kernel_of(std::string name, Stage stage, Packing packing = {});

/// Part `i` of `count` that differ in size by one at most.
constexpr Range even_part(Range whole, Index i, Index count) {
  const Index size = whole.end - whole.first;
  return {whole.first + size * i / count, whole.first + size * (i + 1) / count};
}

/// The number of equal parts whose size is nearest to `size`.
constexpr Index parts_of_about(Index size, Range whole) {
  return std::max<Index>(1, (whole.end - whole.first + size / 2) / size);
}

inline const char* byte_offset(const void* data, Index bytes) {
  return data != nullptr ? static_cast<const char*>(data) + bytes : nullptr;
}
inline char* byte_offset(void* data, Index bytes) { return static_cast<char*>(data) + bytes; }

/// The index of the i-th of `count` evenly spaced rows.
inline Index sampled_row(const micro::Product& product, Index i, Index count) {
  return product.rows * (2 * i + 1) / (2 * count);
}

/// The byte offset of a row in the product's `a`.
inline Index start_of(const micro::Product& product, Index row) {
  return product.starts != nullptr ? product.starts[row] : row * product.a_row;
}

void copy_rows(Index rows, Index columns, const float* in, Index in_row, float* out, Index out_row);

/// The same for any type. The row length and the strides are in bytes.
void copy_bytes(Index rows, Index length, const void* in, Index in_row, void* out, Index out_row);

/// Converts `pixels` pixels from NCHW, with a channel stride of `plane` floats, to NHWC.
void interleave(const float* planes, Index plane, Index channels, Index pixels, float* out);

}  // namespace mxnet::core::kernels
