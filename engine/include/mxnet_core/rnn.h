// Recurrent networks. Data is (steps, batch, features), the output (steps, batch, directions *
// size), and a state (layers * directions, batch, size).
//
// The parameters are one vector in MXNet's order: the input and the recurrent matrix of each layer
// and direction, then their two biases. The gates are i, f, g, o for LSTM, and r, z, n for GRU.
#pragma once

#include <cstdint>
#include <optional>

#include "mxnet_core/tensor.h"

namespace mxnet::core {

struct RnnParam {
  enum Mode { kRelu, kTanh, kLstm, kGru };

  Mode mode = kLstm;
  Index size = 1;
  Index layers = 1;
  bool bidirectional = false;
  double dropout = 0;  ///< Between layers.
  /// The dropout seed. Use the same one for a forward pass and its backward pass.
  std::uint64_t seed = 0;
};

template <typename View>
struct RnnInputs {
  View data;
  View parameters;
  View state;
  std::optional<View> cell;  ///< For LSTM only.
};

/// The final states are optional. If omitted they are not written, and their gradients are zero.
template <typename View>
struct RnnOutputs {
  View out;
  std::optional<View> state;
  std::optional<View> cell;
};

struct RnnShapes {
  Shape parameters;
  Shape state;
  Shape out;
};

MXNET_CORE_API RnnShapes rnn_shapes(const RnnParam& param, const Shape& data);

MXNET_CORE_API void rnn_forward(const RnnParam& param, const RnnInputs<Input>& inputs,
                                const RnnOutputs<Output>& outputs);

MXNET_CORE_API void rnn_backward(const RnnParam& param, const RnnOutputs<Input>& grad_outputs,
                                 const RnnInputs<Input>& inputs, const RnnInputs<Output>& grads);

}  // namespace mxnet::core
