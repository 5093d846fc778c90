// What the passes need to know about an operator, to fuse it or to propagate a layout through it.
#pragma once

#include <variant>

#include "kernels/common/microkernels.h"
#include "mxnet_core/activation.h"
#include "mxnet_core/deconvolution.h"
#include "mxnet_core/dot.h"
#include "mxnet_core/fully_connected.h"
#include "mxnet_core/normalization.h"
#include "mxnet_core/pooling.h"
#include "mxnet_core/rnn.h"
#include "mxnet_core/softmax.h"

namespace mxnet::core {

namespace role {

/// The output is the first input, unless their storage types differ.
struct Identity {};
/// The same, in another shape.
struct Reshape {};
/// The output is a contiguous slice of the input, from element `first`.
struct Part {
  Index first;
};
/// Exchanges the second and the third axis.
struct Swap {};
/// Elementwise when its inputs have the same shape.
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
/// One of the two matmuls of attention, on interleaved queries, keys and values.
struct Interleaved {
  bool mixes;  ///< True for weights times values, false for queries times keys.
  bool self;   ///< All three are in one array. Otherwise the queries have their own.
  Index heads;
};

}  // namespace role

/// BatchNormParam means BatchNorm on its running statistics, and RnnParam has no dropout or
/// projection. QuantParams means a kQuantizeOp.
using Role =
    std::variant<std::monostate, role::Identity, role::Reshape, role::Part, role::Swap, role::Sum,
                 role::Elementwise, role::Scale, role::Concat, role::Interleaved, Activation,
                 BatchNormParam, ConvolutionParam, DotParam, DeconvolutionParam,
                 FullyConnectedParam, PoolingParam, RnnParam, SoftmaxParam, micro::QuantParams>;

}  // namespace mxnet::core
