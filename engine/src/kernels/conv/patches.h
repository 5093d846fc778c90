// A convolution's input as the A matrix of an implicit GEMM, with one row per output pixel.
#pragma once

#include "base/buffers.h"
#include "kernels/conv/conv.h"
#include "kernels/gemm/panels.h"

namespace mxnet::core::kernels {

/// Windows are read in place. The input is copied only to pad it or to convert its layout or type.
class Patches {
 public:
  /// Per-thread scratch memory for a block of rows.
  struct Scratch {
    Buffer copy;
    std::vector<Index> starts = {};
    std::vector<float> floats = {};
    /// Each row's scale and zero point, when float input is quantized at run time.
    std::vector<QuantParams> quants = {};
  };

  /// `given` is NHWC. It may also be NCHW floats if `integers` is null, and only then do `floats`
  /// apply. It may be bfloat16 if they are, and if the channels are even.
  Patches(const Geometry& layer, const micro::IntegerKernels* integers, FloatFactors floats,
          Layout given);

  /// The byte offset of each contiguous run from the start of a window.
  const std::vector<Index>& runs() const { return runs_; }
  Index element_size() const { return element_; }

  Scratch scratch_for(Index rows) const;

  /// Sets the fields of `product` that describe `a`, for these output rows.
  void describe_input(const void* data, Index data_first, Range rows, Scratch& scratch,
                      micro::Product& product) const;

 private:
  void copy_pixels(const void* data, Index row, Index data_first, Index pixels, char* to,
                   Scratch& scratch) const;
  void copy_rows(const void* data, Index data_first, Index sample, Range rows, char* to,
                 Scratch& scratch) const;
  void pad(char* to, Index pixels) const;

  Geometry layer_;
  Layout given_;
  Index element_;
  bool int8_;
  const micro::Bfloat16Kernels* narrow_;
  Index right_pad_;
  bool always_copies_;
  bool copies_;  ///< At least the rows near the padding above and below.
  /// The pixel and row strides of what the product reads.
  Index pixel_bytes_;
  Index row_bytes_;
  std::vector<Index> runs_;
};

/// Copies the product's `a` into the form that AMX needs: a dense matrix padded to whole tiles,
/// with `words` per row.
[[nodiscard]] Buffer gather(Index words, micro::Product& product);

/// The smallest scale, with its zero point, that covers the range and represents zero exactly.
QuantParams quant_params_for(micro::Bounds range);

}  // namespace mxnet::core::kernels
