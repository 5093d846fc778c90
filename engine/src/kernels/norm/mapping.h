// BatchNorm, an activation and a change of quantization, as one stage of a plan.
#pragma once

#include "kernels/stage/stage.h"

namespace mxnet::core::kernels {

/// Puts each element on another grid. Given weights, which are a mean, a scale and a shift for each
/// channel, it first applies those. The layout has the channels last if it is given weights.
Kernel mapping(const Shape& shape, Layout from, const Activation& activation, QuantParams to);

/// The same, of values with the channels last that it joins. Its data is a list of their addresses.
Kernel joining(const Shape& whole, const std::vector<Layout>& parts, const Activation& activation,
               QuantParams to);

}  // namespace mxnet::core::kernels
