// What an operator does, as far as the passes need to know it to fuse it or keep a layout.
#pragma once

#include <variant>

#include "kernels/common/microkernels.h"
#include "mxnet_core/activation.h"
#include "mxnet_core/convolution.h"
#include "mxnet_core/dot.h"
#include "mxnet_core/fully_connected.h"
#include "mxnet_core/normalization.h"
#include "mxnet_core/pooling.h"
#include "mxnet_core/softmax.h"

namespace mxnet::core {

namespace role {

/// The output is the first input, unless the two are held in different types.
struct Identity {};
/// The same, in another shape.
struct Reshape {};
/// The output is a part of the input that lies together, from this element on.
struct Part {
  Index first;
};
/// Exchanges the second and the third axis.
struct Swap {};
/// Works element by element, if its inputs have one shape.
struct Elementwise {
  bool broadcasts = false;
};
/// The Elementwise that is the sum of two inputs.
struct Sum {
  bool broadcasts = false;
};
struct Scale {
  float factor;
};
struct Concat {
  Index axis;
};
/// One of the two products of attention, on queries, keys and values that lie interleaved.
struct Interleaved {
  bool mixes;  ///< Weights times values, and not queries times keys.
  bool self;   ///< All three are in one array. Otherwise the queries have their own.
  Index heads;
};

}  // namespace role

/// A BatchNormParam stands for a BatchNorm on its moving statistics, and a QuantParams for rounding
/// to it.
using Role = std::variant<std::monostate, role::Identity, role::Reshape, role::Part, role::Swap,
                          role::Sum, role::Elementwise, role::Scale, role::Concat,
                          role::Interleaved, Activation, BatchNormParam, ConvolutionParam, DotParam,
                          FullyConnectedParam, PoolingParam, SoftmaxParam, micro::QuantParams>;

}  // namespace mxnet::core
