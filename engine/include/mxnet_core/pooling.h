// Pooling in 1 to 3 dimensions.
#pragma once

#include "mxnet_core/tensor.h"

namespace mxnet::core {

struct PoolingParam {
  enum Type { kMax, kAverage, kSum, kLp };
  /// The output size is rounded down (kValid), rounded up (kFull), or ceil(input / stride) (kSame).
  enum Convention { kValid, kFull, kSame };

  Type type = kMax;
  Shape kernel;
  Shape stride;  ///< Default 1.
  Shape pad;     ///< Default 0.
  Convention convention = kValid;
  bool global = false;  ///< Global pooling, which ignores the four fields above.
  bool count_include_pad = true;
  Index p = 2;                 ///< For kLp: 1, 2 or 3.
  bool channels_last = false;  ///< NHWC instead of NCHW, and likewise in 1-D and 3-D.
};

MXNET_CORE_API Shape pooling_shape(const PoolingParam& param, const Shape& data);

MXNET_CORE_API void pooling_forward(const PoolingParam& param, const Input& data,
                                    const Output& out);

/// `data` and `out` are those of the forward pass. Of equal maxima, the first gets the gradient.
MXNET_CORE_API void pooling_backward(const PoolingParam& param, const Input& grad_out,
                                     const Input& data, const Input& out, const Output& grad_data);

}  // namespace mxnet::core
