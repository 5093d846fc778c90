// What an operator does, as far as a model's planner needs to know it to fuse it or keep a layout.
#pragma once

#include <variant>

#include "mxnet_core/activation.h"
#include "mxnet_core/convolution.h"
#include "mxnet_core/dot.h"
#include "mxnet_core/fully_connected.h"
#include "mxnet_core/normalization.h"
#include "mxnet_core/pooling.h"
#include "mxnet_core/softmax.h"

namespace mxnet::core::extension {

namespace role {

struct Identity {};
struct Reshape {};
/// The sum of two inputs, which may be broadcast.
struct Sum {};
/// Works element by element, if its inputs have one shape.
struct Elementwise {};
struct Scale {
  float factor;
};
struct Concat {
  Index axis;
};

}  // namespace role

/// A BatchNormParam stands for a BatchNorm on its moving statistics.
using Role =
    std::variant<std::monostate, role::Identity, role::Reshape, role::Sum, role::Elementwise,
                 role::Scale, role::Concat, Activation, BatchNormParam, ConvolutionParam, DotParam,
                 FullyConnectedParam, PoolingParam, SoftmaxParam>;

}  // namespace mxnet::core::extension
