// GroupNorm and InstanceNorm, with one gamma and beta for each group. The arguments are not
// checked, and the data is not empty.
#pragma once

#include "mxnet_core/tensor.h"

namespace mxnet::core {

void group_norm(double eps, const Input& data, const Input& gamma, const Input& beta,
                const Output& out);

void group_norm_channels_last(double eps, const Input& data, const Input& gamma, const Input& beta,
                              const Output& out);

}  // namespace mxnet::core
