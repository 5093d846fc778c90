// Dropout in training. It may run in place.
#pragma once

#include <cstdint>
#include <vector>

#include "mxnet_core/tensor.h"

namespace mxnet::core {

struct DropoutParam {
  /// The chance that an element is dropped. The others are scaled by 1 / (1 - p).
  double p = 0.5;
  /// The axes along which the mask is shared. A negative one counts from the end.
  std::vector<Index> axes;
};

/// The shape of the mask: that of the data, with 1 for each shared axis.
MXNET_CORE_API Shape dropout_mask_shape(const DropoutParam& param, const Shape& data);

/// The mask depends only on `param`, `seed` and the shape, so give each call a new seed.
MXNET_CORE_API void dropout_forward(const DropoutParam& param, std::uint64_t seed,
                                    const Input& data, const Output& out);

/// `seed` is that of the forward pass.
MXNET_CORE_API void dropout_backward(const DropoutParam& param, std::uint64_t seed,
                                     const Input& grad_out, const Output& grad_data);

}  // namespace mxnet::core
