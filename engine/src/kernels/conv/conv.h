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

/// Implicit GEMM, for any ungrouped layer, in float32 or int8.
Kernel direct(const Geometry& layer, const Fusion& fusion, Layout given);

/// Winograd convolution, for an ungrouped 3 x 3 layer, if the saving outweighs the larger weights.
std::optional<Kernel> winograd(const Geometry& layer, const Fusion& fusion, Index largest_tile = 4);

/// The same in integers, on processors without VNNI.
std::optional<Kernel> winograd_int8(const Geometry& layer, const Fusion& fusion, QuantParams given);

/// Depthwise convolution, for common kernel sizes and strides. The input is float32.
std::optional<Kernel> depthwise(const Geometry& layer, const Fusion& fusion);

}  // namespace mxnet::core::kernels
