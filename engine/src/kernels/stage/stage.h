// Our own kernels work on images whose channels come last, and on any of their rows. So threads
// can share a layer, and several layers can run on a band of rows while that is in the cache.
#pragma once

#include <algorithm>

#include "kernels/common/microkernels.h"
#include "kernels/stage/kernel.h"

namespace mxnet::core::kernels {

/// The rows of a batch are numbered through, from one sample to the next.
struct Range {
  Index size() const { return end - first; }

  Index first;
  Index end;
};

/// A value with one spatial axis is one pixel wide, and so is a matrix.
struct Image {
  /// Of a shape that has its channels second, and one or two spatial axes.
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

/// What one call computes. The Operands point at its first row, and the data at row `data_first`.
struct Part {
  Range rows;
  Index data_first;
  /// Which of so many equal shares of the filters.
  Index share = 0;
  Index shares = 1;
};

struct Stage {
  /// The rows of the data that these rows of the result read.
  Range reads(Range rows) const;

  /// A part is made of whole strips: this many rows of one sample, or all that it has left.
  Index strips() const;
  Range rows_of(Range strips) const;
  Range strips_of(Range rows) const;

  Index data_row_bytes() const { return data.row_size() * element_bytes(data_quant); }
  Index out_row_bytes() const { return out.row_size() * element_bytes(out_quant); }

  const void* addend_at(Index row, const void* whole) const;

  Image data;
  Image out;
  Window down = {};
  QuantParams data_quant = {};
  QuantParams addend_quant = {};
  QuantParams out_quant = {};
  Index strip = 1;
  /// Whether the data has no rows in this sense: it is row-major, or a list of values.
  bool reads_whole = false;
  Index most_shares = 1;

  // Estimates, by which the work is divided.
  Index row_cycles = 0;
  Index unshared_row_cycles = 0;  ///< The part of those that every share repeats.
  Index weight_bytes = 0;
  Index least_rows = 1;  ///< With fewer in a part, reading the weights would take too long.

  std::function<void(const Operands&, const Part&)> run = {};
};

/// One for each thread that is worth waking.
std::vector<Part> parts_of(const Stage& stage);

/// The kernel that runs the whole stage on the calling thread's number of threads.
Kernel kernel_of(const char* name, Stage stage, Packing packing = {});

/// Part `i` of `count` that differ in size by one at most.
constexpr Range even_part(Range whole, Index i, Index count) {
  const Index size = whole.end - whole.first;
  return {whole.first + size * i / count, whole.first + size * (i + 1) / count};
}

/// How many parts make each nearest to `size`.
constexpr Index parts_of_about(Index size, Range whole) {
  return std::max<Index>(1, (whole.end - whole.first + size / 2) / size);
}

constexpr Index ceil_div(Index count, Index size) { return (count + size - 1) / size; }

inline const char* moved(const void* data, Index bytes) {
  return data != nullptr ? static_cast<const char*>(data) + bytes : nullptr;
}
inline char* moved(void* data, Index bytes) { return static_cast<char*>(data) + bytes; }

/// Row `i` of a sample of `count`, which are spread evenly.
inline Index sampled_row(const micro::Product& product, Index i, Index count) {
  return product.rows * (2 * i + 1) / (2 * count);
}

/// Where a row lies in the product's `a`.
inline Index start_of(const micro::Product& product, Index row) {
  return product.starts != nullptr ? product.starts[row] : row * product.a_row;
}

void copy_rows(Index rows, Index columns, const float* in, Index in_row, float* out, Index out_row);

/// Some pixels of planes that lie `plane` floats apart, with the channels last.
void interleave(const float* planes, Index plane, Index channels, Index pixels, float* out);

/// An activation as bounds, which the kernels apply before they store, or as a pass after that.
class FusedActivation {
 public:
  explicit FusedActivation(const Activation& activation);

  const micro::Bounds& bounds() const { return bounds_; }
  bool has_pass() const { return pass_.kind != Activation::kIdentity; }

  /// On floats, in rows that start `row` apart.
  void pass(void* values, Index rows, Index columns, Index row) const;

 private:
  micro::Bounds bounds_ = micro::kUnbounded;
  Activation pass_;
};

}  // namespace mxnet::core::kernels
