// RNN passes for a caller that can keep the forward pass's intermediates for the backward pass.
#pragma once

#include "kernels/rnn/sweep.h"

namespace mxnet::core {

struct RnnRecord {
  std::vector<Sweep> sweeps;
  /// The output of each layer.
  std::vector<Buffer> outputs;
};

/// The record may be null.
void rnn_forward(const RnnParam& param, const RnnInputs<Input>& inputs,
                 const RnnOutputs<Output>& outputs, RnnRecord* record);

/// Without a record it runs the forward pass again.
void rnn_backward(const RnnParam& param, const RnnOutputs<Input>& grad_outputs,
                  const RnnInputs<Input>& inputs, const RnnInputs<Output>& grads,
                  const RnnRecord* record);

}  // namespace mxnet::core
