// The layers and directions of a recurrent network, and where each has its parameters.
#pragma once

#include <algorithm>

#include "base/checks.h"
#include "kernels/rnn/sweep.h"
#include "mxnet_core/dropout.h"

namespace mxnet::core {

/// Sweep i is direction i % directions of its layer.
class RnnStack {
 public:
  RnnStack(const RnnParam& param, const Shape& data) : param_(param), data_(data) {
    if (data.size() != 3 || data[2] < 1) {
      refuse("RNN", "data has shape " + to_string(data) + ", expected (steps, batch, features)");
    }
    if (param.size < 1 || param.layers < 1)
      refuse("RNN", "state_size and num_layers must be above 0");
    dropout_mask_shape({param.dropout, {}}, data);
    // Throws if the parameter count would overflow.
    element_count({param.layers, 32, param.size, std::max(data[2], param.size)});
  }

  Index directions() const { return param_.bidirectional ? 2 : 1; }
  Index sweeps() const { return param_.layers * directions(); }
  Index state_size() const { return data_[1] * param_.size; }

  RnnShapes shapes() const {
    return {{matrices_before(sweeps()) + sweeps() * 2 * width()},
            {sweeps(), data_[1], param_.size},
            {data_[0], data_[1], directions() * param_.size}};
  }

  SweepLayout layout(Index sweep) const {
    const bool reversed = sweep % directions() == 1;
    return {param_.mode, data_[0], data_[1], features(sweep), param_.size, reversed, out_width()};
  }

  template <typename T>
  SweepWeights<T> weights(Index sweep, T* all) const {
    T* matrices = all + matrices_before(sweep);
    T* biases = all + matrices_before(sweeps()) + sweep * 2 * width();
    return {matrices, matrices + width() * features(sweep), biases, biases + width()};
  }

  // The spare row keeps the second direction's pointer in bounds when the output is empty.
  Buffer room_for_output() const { return borrow((data_[0] * data_[1] + 1) * out_width()); }

  // The mask is the same forward and backward.
  void drop(Index layer, float* values) const {
    if (param_.dropout == 0) return;
    const Output view(values, shapes().out);
    dropout_forward({param_.dropout, {}}, param_.seed + static_cast<std::uint64_t>(layer), view,
                    view);
  }

  template <typename In, typename Out>
  void check(const RnnInputs<In>& in, const RnnOutputs<Out>& out) const {
    const RnnShapes expected = shapes();
    const bool lstm = param_.mode == RnnParam::kLstm;
    if (in.cell.has_value() != lstm || (out.cell && !lstm)) {
      refuse("RNN", "LSTM needs a cell state, and the other modes have none");
    }
    check_shape("RNN", "data", in.data.shape(), data_);
    check_shape("RNN", "parameters", in.parameters.shape(), expected.parameters);
    check_shape("RNN", "out", out.out.shape(), expected.out);
    for (const Argument& state : {Argument("state", in.state), Argument("cell", in.cell),
                                  Argument("state", out.state), Argument("cell", out.cell)}) {
      if (state.shape != nullptr) check_shape("RNN", state.name, *state.shape, expected.state);
    }
  }

 private:
  Index width() const { return gate_count(param_.mode) * param_.size; }
  Index out_width() const { return directions() * param_.size; }
  Index features(Index sweep) const { return sweep < directions() ? data_[2] : out_width(); }

  Index matrices_before(Index sweep) const {
    const Index first = std::min(sweep, directions());
    return width() * (first * data_[2] + (sweep - first) * out_width() + sweep * param_.size);
  }

  RnnParam param_;
  Shape data_;
};

}  // namespace mxnet::core
