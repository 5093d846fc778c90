// One direction of one layer of a recurrent network.
#pragma once

#include "base/buffers.h"
#include "mxnet_core/rnn.h"

namespace mxnet::core {

Index gate_count(RnnParam::Mode mode);

/// One step of one sample. It applies the activations to the gates. `cell` may be `old_cell`.
void lstm_cell(Index n, float* gates, const float* old_cell, float* cell, float* state);

template <typename T>
struct CellState {
  T* state;
  T* cell;  ///< LSTM's cell, or the recurrent part of GRU's n.
};

/// The same in any mode, from the input's part of the gates and the recurrent part.
void step_cell(RnnParam::Mode mode, Index n, float* gates, const float* recurrent,
               CellState<const float> old, CellState<float> next);

/// A sweep's parts of the parameter vector, or of its gradient.
template <typename T>
struct SweepWeights {
  T* input;
  T* recurrent;
  T* input_bias;
  T* recurrent_bias;
};

struct SweepLayout {
  RnnParam::Mode mode;
  Index steps;
  Index batch;
  Index features;
  Index size;
  bool reversed;
  Index out_width;  ///< The row stride of the layer's output, which the directions share.
};

/// The constructor runs the forward pass, and keeps what the backward pass needs.
class Sweep {
 public:
  /// `cell` is null unless the mode is LSTM.
  Sweep(const SweepLayout& layout, const SweepWeights<const float>& weights, const float* data,
        const float* state, const float* cell, float* out);

  const float* last_state() const { return states_.get() + layout_.steps * state_size(); }
  const float* last_cell() const { return cells_.get() + layout_.steps * state_size(); }

  /// `grad_state` and `grad_cell` hold the final states' gradients on entry, and the initial
  /// states' on return. `grad_data` is accumulated into, and `grads` is overwritten.
  void backward(const SweepWeights<const float>& weights, const float* data, const float* grad_out,
                float* grad_state, float* grad_cell, float* grad_data,
                const SweepWeights<float>& grads) const;

 private:
  Index state_size() const { return layout_.batch * layout_.size; }
  Index width() const { return gate_count(layout_.mode) * layout_.size; }
  Index time_of(Index step) const { return layout_.reversed ? layout_.steps - 1 - step : step; }

  void backward_cell(const float* gates, Index at, float* grad_state, float* grad_cell,
                     float* grad_input, float* grad_recurrent) const;

  SweepLayout layout_;
  Buffer gates_;   ///< (time, batch, width), after their activations.
  Buffer states_;  ///< (1 + step, batch, size).
  Buffer cells_;   ///< The same: LSTM's cells, or the recurrent part of GRU's n.
};

}  // namespace mxnet::core
