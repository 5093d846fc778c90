// Elementwise unary functions. They may run in place.
#pragma once

#include "mxnet_core/tensor.h"

namespace mxnet::core {

enum class Unary {
  kErf,
  kExp,
  kTanh,
  kExpm1,
  kLog,
  kLog2,
  kLog10,
  kLog1p,
  kSqrt,
  kRsqrt,
  kCbrt,
  kSquare,
  kReciprocal,
  kAbs,
  kNegative,
  kSin,
  kCos,
  kTan,
  kArcsin,
  kArccos,
  kArctan,
  kSinh,
  kCosh,
  kArcsinh,
  kArccosh,
  kArctanh,
};

constexpr int kUnaryCount = static_cast<int>(Unary::kArctanh) + 1;

/// MXNet's name of the function, such as "arctanh".
MXNET_CORE_API const char* name_of(Unary function);

MXNET_CORE_API void unary_forward(Unary function, const Input& data, const Output& out);

/// `data` and `out` are those of the forward pass.
MXNET_CORE_API void unary_backward(Unary function, const Input& grad_out, const Input& data,
                                   const Input& out, const Output& grad_data);

}  // namespace mxnet::core
