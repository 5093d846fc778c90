#pragma once

#include "mxnet_core/activation.h"

namespace mxnet::core {

/// For other kernels to fuse: it checks nothing, and uses one thread. `out` may be `in`.
void activate(const Activation& activation, Index count, const float* in, float* out);

}  // namespace mxnet::core
