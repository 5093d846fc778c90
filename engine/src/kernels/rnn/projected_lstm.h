// LSTM with a projected hidden state (LSTMP), for inference. In the parameters, each layer and
// direction has its projection matrix after the other two.
#pragma once

#include "mxnet_core/rnn.h"

namespace mxnet::core {

/// The cell keeps the shape that rnn_shapes gives a state.
RnnShapes projected_lstm_shapes(const RnnParam& param, Index projection, const Shape& data);

/// The shapes have been checked.
void projected_lstm_forward(const RnnParam& param, Index projection, const RnnInputs<Input>& inputs,
                            const RnnOutputs<Output>& outputs);

}  // namespace mxnet::core
