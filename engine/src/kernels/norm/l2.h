#pragma once

#include "kernels/common/strided.h"

namespace mxnet::core {

/// Divides each line along the view's middle axis by sqrt(its sum of squares + eps).
void l2_normalize(double eps, const AxisSplit& view, const float* in, float* out);

}  // namespace mxnet::core
