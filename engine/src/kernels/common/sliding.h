// What the operators that slide a window over (batch, channels, spatial...) have in common.
#pragma once

#include "mxnet_core/deconvolution.h"
#include "vendor/layers.h"

namespace mxnet::core {

inline Shape spatial(const Shape& shape) { return {shape.begin() + 2, shape.end()}; }

/// A setting with one value for each spatial axis. Its default is `least`, the least valid value.
Shape per_axis(const char* op, const char* name, const Shape& values, std::size_t axes,
               Index least);

/// The kernel has 1 to 3 axes, and the data two more.
void check_kernel(const char* op, const Shape& kernel, const Shape& data);

void check_groups(const char* op, Index groups, Index channels, Index filters);

/// With the defaults filled in.
ConvolutionParam completed(const char* op, const ConvolutionParam& param, std::size_t axes);

/// The spatial axes of a weight's shape.
Shape kernel_of(const char* op, const Shape& weight);

layers::Convolution describe_convolution(const ConvolutionParam& param, const Shape& data,
                                         const Shape& weight);

/// The convolution that the Deconvolution transposes.
layers::Convolution describe_deconvolution(const DeconvolutionParam& param, const Shape& data,
                                           const Shape& weight);

}  // namespace mxnet::core
