#include "mxnet_core/rnn.h"

#include <algorithm>
#include <functional>

#include "base/checks.h"
#include "kernels/rnn/record.h"
#include "kernels/rnn/stack.h"

namespace mxnet::core {
namespace {

constexpr const char* kOp = "RNN";

template <typename T>
T* part(const std::optional<TensorView<T>>& states, Index offset) {
  return states ? states->data() + offset : nullptr;
}

// Gives each finished sweep to `keep`, and returns the output of each layer.
std::vector<Buffer> run(const RnnStack& stack, const RnnInputs<Input>& in,
                        const std::function<void(Index, Sweep&&)>& keep) {
  const RnnShapes shapes = stack.shapes();
  std::vector<Buffer> outputs;
  for (Index sweep = 0; sweep < stack.sweeps(); ++sweep) {
    const Index layer = sweep / stack.directions();
    const Index direction = sweep % stack.directions();
    if (direction == 0) {
      if (layer > 0) stack.drop(layer, outputs.back().get());
      outputs.push_back(stack.room_for_output());
    }
    const float* data = layer == 0 ? in.data.data() : outputs[outputs.size() - 2].get();
    const Index offset = sweep * stack.state_size();
    keep(sweep, Sweep(stack.layout(sweep), stack.weights(sweep, in.parameters.data()), data,
                      in.state.data() + offset, part(in.cell, offset),
                      outputs.back().get() + direction * shapes.state[2]));
  }
  return outputs;
}

void copy_or_zero(const std::optional<Input>& from, const Output& to) {
  if (from) {
    std::copy_n(from->data(), to.size(), to.data());
  } else {
    std::fill_n(to.data(), to.size(), 0.0F);
  }
}

}  // namespace

RnnShapes rnn_shapes(const RnnParam& param, const Shape& data) {
  return RnnStack(param, data).shapes();
}

void rnn_forward(const RnnParam& param, const RnnInputs<Input>& inputs,
                 const RnnOutputs<Output>& outputs) {
  rnn_forward(param, inputs, outputs, nullptr);
}

void rnn_backward(const RnnParam& param, const RnnOutputs<Input>& grad_outputs,
                  const RnnInputs<Input>& inputs, const RnnInputs<Output>& grads) {
  rnn_backward(param, grad_outputs, inputs, grads, nullptr);
}

void rnn_forward(const RnnParam& param, const RnnInputs<Input>& inputs,
                 const RnnOutputs<Output>& outputs, RnnRecord* record) {
  const RnnStack stack(param, inputs.data.shape());
  stack.check(inputs, outputs);
  check_disjoint(kOp, {{"out", outputs.out}, {"state", outputs.state}, {"cell", outputs.cell}},
                 {{"data", inputs.data}, {"parameters", inputs.parameters}});
  const Index size = stack.state_size();
  const auto layers = run(stack, inputs, [&](Index i, Sweep&& sweep) {
    if (outputs.state) std::copy_n(sweep.last_state(), size, outputs.state->data() + i * size);
    if (outputs.cell) std::copy_n(sweep.last_cell(), size, outputs.cell->data() + i * size);
    if (record != nullptr) record->sweeps.push_back(std::move(sweep));
  });
  std::copy_n(layers.back().get(), outputs.out.size(), outputs.out.data());
  if (record != nullptr) record->outputs = layers;
}

void rnn_backward(const RnnParam& param, const RnnOutputs<Input>& grad_outputs,
                  const RnnInputs<Input>& inputs, const RnnInputs<Output>& grads,
                  const RnnRecord* record) {
  const RnnStack stack(param, inputs.data.shape());
  stack.check(inputs, grad_outputs);
  stack.check(grads, grad_outputs);
  check_disjoint(kOp,
                 {{"grads.data", grads.data},
                  {"grads.parameters", grads.parameters},
                  {"grads.state", grads.state},
                  {"grads.cell", grads.cell}},
                 {{"data", inputs.data}, {"parameters", inputs.parameters}});
  copy_or_zero(grad_outputs.state, grads.state);
  if (grads.cell) copy_or_zero(grad_outputs.cell, *grads.cell);
  copy_or_zero(std::nullopt, grads.data);
  if (inputs.data.size() == 0) return copy_or_zero(std::nullopt, grads.parameters);
  RnnRecord again;
  if (record == nullptr) {
    again.outputs = run(stack, inputs, [&](Index /*i*/, Sweep&& sweep) {
      again.sweeps.push_back(std::move(sweep));
    });
    record = &again;
  }
  const float* grad_out = grad_outputs.out.data();
  Buffer grad_above;
  for (Index layer = param.layers; layer-- > 0;) {
    const Buffer grad_below = layer > 0 ? stack.room_for_output() : nullptr;
    if (grad_below) std::fill_n(grad_below.get(), grad_outputs.out.size(), 0.0F);
    for (Index direction = 0; direction < stack.directions(); ++direction) {
      const Index sweep = layer * stack.directions() + direction;
      const Index offset = sweep * stack.state_size();
      record->sweeps.data()[sweep].backward(
          stack.weights(sweep, inputs.parameters.data()),
          layer > 0 ? record->outputs.data()[layer - 1].get() : inputs.data.data(),
          grad_out + direction * param.size, grads.state.data() + offset, part(grads.cell, offset),
          grad_below ? grad_below.get() : grads.data.data(),
          stack.weights(sweep, grads.parameters.data()));
    }
    if (grad_below) stack.drop(layer, grad_below.get());
    grad_above = grad_below;
    grad_out = grad_above.get();
  }
}

}  // namespace mxnet::core
