// Our own kernels for convolutions. kernels/layers/select.cc says which a layer gets.
#pragma once

#include <optional>

#include "kernels/stage/stage.h"
#include "vendor/layers.h"

namespace mxnet::core::kernels {

/// The sums of products of bytes must fit 32 bits.
constexpr Index kMostIntegerTerms = (Index{1} << 31) / (Index{255} * 127);

/// A convolution with one or two spatial axes, or a product as one whose window is a pixel.
struct Geometry {
  explicit Geometry(const layers::Convolution& layer);
  explicit Geometry(const layers::FullyConnected& layer);

  Index taps() const { return down.kernel * across.kernel; }
  /// Whether each pixel of the result reads only the same one of the data.
  bool is_pointwise() const {
    return taps() == 1 && down.stride * across.stride == 1 && down.pad + across.pad == 0;
  }

  Image data;
  Image out;
  Window down;
  Window across;
};

/// For any layer of one group, in floats or in integers.
Kernel direct(const Geometry& layer, const Fusion& fusion, Layout given);

/// With fewer products, for a 3 x 3 kernel of one group, if that pays for the larger weights.
std::optional<Kernel> winograd(const Geometry& layer, const Fusion& fusion, Index largest_tile = 4);

/// The same in integers, on processors without VNNI.
std::optional<Kernel> winograd_int8(const Geometry& layer, const Fusion& fusion, QuantParams given);

/// For a layer that has a group for each channel, if it has a usual window. It reads floats.
std::optional<Kernel> depthwise(const Geometry& layer, const Fusion& fusion);

}  // namespace mxnet::core::kernels
