// Inference for the kinds of RNN that the other kernels lack.
#pragma once

#include "kernels/common/microkernels.h"
#include "mxnet_core/rnn.h"

namespace mxnet::core {

struct RnnVariant {
  /// The size of an LSTM's projected state (LSTMP). In the parameters, each layer and direction
  /// then has its projection matrix after the other two.
  std::optional<Index> projection;
  /// The bounds of an LSTM's cell.
  std::optional<micro::Bounds> clip;
  bool clips_nan = false;  ///< To the lower bound.
};

/// The cell keeps the shape that rnn_shapes gives a state.
RnnShapes projected_lstm_shapes(const RnnParam& param, Index projection, const Shape& data);

/// The shapes have been checked. If there are `lengths`, each sample's sequence ends there, and
/// its later outputs are zero.
void stepwise_forward(const RnnParam& param, const RnnVariant& variant, const Index* lengths,
                      const RnnInputs<Input>& inputs, const RnnOutputs<Output>& outputs);

}  // namespace mxnet::core
