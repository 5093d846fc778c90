// Pooling in 1 to 3 dimensions.
#pragma once

#include "mxnet_core/tensor.h"

namespace mxnet::core {

struct PoolingParam {
  enum Type { kMax, kAverage, kSum, kLp };
  /// The number of windows is rounded down, rounded up, or the input's extent over the stride.
  enum Convention { kValid, kFull, kSame };

  Type type = kMax;
  Shape kernel;
  Shape stride;  ///< Default 1.
  Shape pad;     ///< Default 0.
  Convention convention = kValid;
  bool global = false;  ///< One window over everything, whatever the four above say.
  bool count_include_pad = true;
  Index p = 2;  ///< For kLp: 1, 2 or 3.
  bool channels_last =
      false;  ///< (batch, spatial..., channels), not (batch, channels, spatial...).
};

MXNET_CORE_API Shape pooling_shape(const PoolingParam& param, const Shape& data);

MXNET_CORE_API void pooling_forward(const PoolingParam& param, const Input& data,
                                    const Output& out);

/// `data` and `out` are those of the forward pass. Of equal maxima, the first gets the gradient.
MXNET_CORE_API void pooling_backward(const PoolingParam& param, const Input& grad_out,
                                     const Input& data, const Input& out, const Output& grad_data);

}  // namespace mxnet::core
