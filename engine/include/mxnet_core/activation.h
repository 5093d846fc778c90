// The functions of MXNet's Activation, LeakyReLU and clip. They may run in place.
#pragma once

#include "mxnet_core/tensor.h"

namespace mxnet::core {

struct Activation {
  enum Kind {
    kIdentity,
    kRelu,
    kSigmoid,
    kTanh,
    kSoftrelu,
    kSoftsign,
    kLeaky,  ///< With the slope `alpha` below zero.
    kElu,    ///< alpha * (exp(x) - 1) below zero.
    kSelu,
    kGelu,  ///< The exact one, with erf.
    kClip,  ///< To [alpha, beta].
  };

  Kind kind = kIdentity;
  float alpha = 0;
  float beta = 0;
};

MXNET_CORE_API void activation_forward(const Activation& activation, const Input& data,
                                       const Output& out);

/// `data` and `out` are those of the forward pass.
MXNET_CORE_API void activation_backward(const Activation& activation, const Input& grad_out,
                                        const Input& data, const Input& out,
                                        const Output& grad_data);

}  // namespace mxnet::core
