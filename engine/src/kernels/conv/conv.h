// Our own kernels. choice.cc says which a layer gets.
#pragma once

#include <optional>

#include "fused/stage.h"
#include "mxnet_core/pooling.h"

namespace mxnet::core::fused {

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

/// Whether our kernels may take it. They copy the data with its padding, and the rows that a stride
/// skips.
bool is_modest(const layers::Convolution& layer);

/// The best of the next four, unless the layer is the library's.
std::optional<Kernel> own_convolution(const layers::Convolution& layer, const Fusion& fusion,
                                      Layout given);

/// For any layer of one group, in floats or in integers.
Kernel direct(const Geometry& layer, const Fusion& fusion, Layout given);

/// With fewer products, for a 3 x 3 kernel of one group, if that pays for the larger weights.
std::optional<Kernel> winograd(const Geometry& layer, const Fusion& fusion, Index largest_tile = 4);

/// The same in integers, on processors without VNNI.
std::optional<Kernel> winograd_int8(const Geometry& layer, const Fusion& fusion, Grid given);

/// For a layer that has a group for each channel, if it has a usual window. It reads floats.
std::optional<Kernel> depthwise(const Geometry& layer, const Fusion& fusion);

/// On row-major weights.
Kernel unpacked(const layers::FullyConnected& layer, const Fusion& fusion);

/// For one row, and many weights that are all finite. It reads only those whose factor is not zero.
Kernel sparing(const layers::FullyConnected& layer, const Fusion& fusion);

/// If it is of a kind that they have.
std::optional<Kernel> pooling(const PoolingParam& param, const Shape& data, const Shape& out,
                              Grid from, Grid to);

/// Puts each element on another grid. Given weights, which are a mean, a scale and a shift for each
/// channel, it first applies those. The layout has the channels last if it is given weights.
Kernel mapping(const Shape& shape, Layout from, const Activation& activation, Grid to);

/// The same, of values with the channels last that it joins. Its data is a list of their addresses.
Kernel joining(const Shape& whole, const std::vector<Layout>& parts, const Activation& activation,
               Grid to);

}  // namespace mxnet::core::fused
