// BatchNorm, an activation that `clamps` and a change of quantization, as one stage of a plan.
#pragma once

#include "kernels/stage/stage.h"

namespace mxnet::core::kernels {

/// Converts each element from the quantization of `from` to `to`; either may be float. If
/// Operands::weights is set, it holds a mean, a scale and a shift per channel to apply first, and
/// the layout must be NHWC.
Kernel mapping(const Shape& shape, Layout from, const Activation& activation, QuantParams to);

/// The same, fused with a channel concat of NHWC inputs. Operands::data lists their addresses.
Kernel joining(const Shape& whole, const std::vector<Layout>& parts, const Activation& activation,
               QuantParams to);

}  // namespace mxnet::core::kernels
