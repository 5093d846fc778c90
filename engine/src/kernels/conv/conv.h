// The core's own convolution kernels. kernels/layers/select.cc chooses among them.
#pragma once

#include <optional>

#include "kernels/stage/stage.h"
#include "vendor/layers.h"

namespace mxnet::core::kernels {

/// The longest reduction whose uint8 x int8 products cannot overflow an int32 accumulator.
constexpr Index kMostIntegerTerms = (Index{1} << 31) / (Index{255} * 127);

/// A 1-D or 2-D convolution, or a FullyConnected treated as a 1 x 1 convolution.
struct Geometry {
  explicit Geometry(const layers::Convolution& layer);
  explicit Geometry(const layers::FullyConnected& layer);
  Geometry(const Image& from, const Image& to, const Window& vertical, const Window& horizontal)
      : data(from), out(to), down(vertical), across(horizontal) {}

  Index taps() const { return down.kernel * across.kernel; }
  /// Whether the layer is 1 x 1, with stride 1 and no padding.
  bool is_pointwise() const {
    return taps() == 1 && down.stride * across.stride == 1 && down.pad + across.pad == 0;
  }

  Image data;
  Image out;
  Window down;
  Window across;
};

/// Implicit GEMM, for any ungrouped layer, in float32, bfloat16 or int8.
Kernel direct(const Geometry& layer, const Fusion& fusion, Layout given);

/// Winograd convolution, for an ungrouped 3 x 3 layer, if the saving outweighs the larger weights.
std::optional<Kernel> winograd(const Geometry& layer, const Fusion& fusion, Index largest_tile = 4);

/// The same in integers, on processors without VNNI.
std::optional<Kernel> winograd_int8(const Geometry& layer, const Fusion& fusion, QuantParams given);

/// Depthwise convolution, or one whose groups each have `group` channels and as many filters, and
/// fit a vector. It is for common kernel sizes and strides. The input is float32.
std::optional<Kernel> depthwise(const Geometry& layer, Index group, const Fusion& fusion);

// The kernels below are made of ungrouped 2-D ones, which `choose` gives for NHWC data.
using Choose = std::function<Kernel(const Geometry&)>;

/// One kernel runs on a copy of each group's channels in turn.
Kernel by_groups(const Geometry& layer, Index groups, const Choose& choose);

/// For so few filters that they would leave most of a vector empty. Each column of each filter is a
/// filter of its own, and their results are added. The horizontal stride is 1, there is no addend,
/// and `choose` gives a kernel with a strip of one row and an unbounded float result.
Kernel by_taps(const Geometry& layer, micro::Bounds bounds, const Choose& choose);

/// An ungrouped 3-D convolution. The slices that a window reads are copied side by side, as the
/// channels of a 2-D one.
Kernel by_slices(const layers::Convolution& layer, const Choose& choose);

/// Whether `by_phases` can transpose a convolution with this weight shape.
bool has_phases(const ConvolutionParam& param, const Shape& weight);

/// The Deconvolution that transposes `layer`, as one convolution for each position within the
/// stride. `choose` gives kernels with a strip of one row, and there is no addend.
Kernel by_phases(const layers::Convolution& layer, const Choose& choose);

}  // namespace mxnet::core::kernels
