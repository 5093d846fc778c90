#pragma once

#include "kernels/common/strided.h"
#include "mxnet_core/normalization.h"

namespace mxnet::core {

/// LRN along the view's middle axis, on all threads. The arguments are not checked.
void lrn_along(const LrnParam& param, const AxisSplit& view, const float* in, float* out);

}  // namespace mxnet::core
