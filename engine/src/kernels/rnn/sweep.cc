#include "kernels/rnn/sweep.h"

#include <algorithm>

#include "base/parallel.h"
#include "kernels/common/weighted.h"
#include "kernels/eltwise/blocks.h"
#include "kernels/gemm/gemm.h"
#include "simd/loops.h"

namespace mxnet::core {
namespace {

using blas::plain;
using blas::transposed;
using blas::Write;

void apply(Activation::Kind kind, Index count, float* values) {
  activate({kind}, count, values, values);
}

}  // namespace

Index gate_count(RnnParam::Mode mode) {
  return mode == RnnParam::kLstm ? 4 : mode == RnnParam::kGru ? 3 : 1;
}

void lstm_cell(Index n, float* gates, const float* old_cell, float* cell, float* state) {
  apply(Activation::kSigmoid, 2 * n, gates);
  apply(Activation::kTanh, n, gates + 2 * n);
  apply(Activation::kSigmoid, n, gates + 3 * n);
  simd::fill_wide(
      n, cell, [=](Index i) { return gates[n + i] * old_cell[i] + gates[i] * gates[2 * n + i]; });
  activate({Activation::kTanh}, n, cell, state);
  apply_binary(Binary::kMultiply, n, state, gates + 3 * n, state);
}

void step_cell(RnnParam::Mode mode, Index n, float* gates, const float* recurrent,
               CellState<const float> old, CellState<float> next) {
  apply_binary(Binary::kAdd, (mode == RnnParam::kGru ? 2 : gate_count(mode)) * n, gates, recurrent,
               gates);
  if (mode == RnnParam::kLstm) return lstm_cell(n, gates, old.cell, next.cell, next.state);
  if (mode != RnnParam::kGru) {
    apply(mode == RnnParam::kRelu ? Activation::kRelu : Activation::kTanh, n, gates);
    return void(std::copy_n(gates, n, next.state));
  }
  apply(Activation::kSigmoid, 2 * n, gates);
  std::copy_n(recurrent + 2 * n, n, next.cell);
  float *const keep = gates + n, *const fresh = gates + 2 * n;
  simd::fill_wide(n, fresh, [=](Index i) { return fresh[i] + gates[i] * next.cell[i]; });
  apply(Activation::kTanh, n, fresh);
  simd::fill_wide(n, next.state,
                  [=](Index i) { return (1 - keep[i]) * fresh[i] + keep[i] * old.state[i]; });
}

Sweep::Sweep(const SweepLayout& layout, const SweepWeights<const float>& weights, const float* data,
             const float* state, const float* cell, float* out)
    : layout_(layout),
      gates_(borrow(layout.steps * layout.batch * width())),
      states_(borrow((layout.steps + 1) * state_size())),
      cells_(borrow((layout.steps + 1) * state_size())) {
  const Index batch = layout.batch;
  const Index size = layout.size;
  std::copy_n(state, state_size(), states_.get());
  if (cell != nullptr) std::copy_n(cell, state_size(), cells_.get());
  if (layout.steps * batch == 0) return;

  kernels::gemm(layout.steps * batch, width(), layout.features, plain(data),
                transposed(weights.input), Write::kReplace, gates_.get());
  kernels::SharedFactor factor(width(), size, transposed(weights.recurrent), layout.steps);
  const Buffer recurrent = borrow(batch * width());
  for (Index i = 0; i < batch; ++i)
    std::copy_n(weights.recurrent_bias, width(), recurrent.get() + i * width());
  for (Index step = 0; step < layout.steps; ++step) {
    factor.add_product(batch, states_.get() + step * state_size(), recurrent.get());
    for_each_block(batch, items_per_task(8 * width()), [&](Index first, Index count) {
      for (Index i = first; i < first + count; ++i) {
        const Index row = time_of(step) * batch + i;
        const Index at = step * state_size() + i * size;
        float *const gates = gates_.get() + row * width(), *const own =
                                                               recurrent.get() + i * width();
        simd::fill(width(), gates,
                   [=, bias = weights.input_bias](Index j) { return gates[j] + bias[j]; });
        step_cell(layout.mode, size, gates, own, {states_.get() + at, cells_.get() + at},
                  {states_.get() + at + state_size(), cells_.get() + at + state_size()});
        std::copy_n(weights.recurrent_bias, width(), own);
        std::copy_n(states_.get() + at + state_size(), size, out + row * layout.out_width);
      }
    });
  }
}

// Writes the gradients of the input and recurrent GEMMs. `grad_state` keeps only the part that
// bypasses the recurrent GEMM.
void Sweep::backward_cell(const float* gates, Index at, float* grad_state, float* grad_cell,
                          float* grad_input, float* grad_recurrent) const {
  const Index n = layout_.size;
  const float* old_state = states_.get() + at;
  const float* old_cell = cells_.get() + at;
  const float* cell = old_cell + state_size();
  if (layout_.mode == RnnParam::kGru) {
    for (Index i = 0; i < n; ++i) {
      const float reset = gates[i], keep = gates[n + i], fresh = gates[2 * n + i];
      const float grad_fresh = grad_state[i] * (1 - keep) * (1 - fresh * fresh);
      grad_input[i] = grad_recurrent[i] = grad_fresh * cell[i] * reset * (1 - reset);
      grad_input[n + i] = grad_recurrent[n + i] =
          grad_state[i] * (old_state[i] - fresh) * keep * (1 - keep);
      grad_input[2 * n + i] = grad_fresh;
      grad_recurrent[2 * n + i] = grad_fresh * reset;
      grad_state[i] *= keep;
    }
    return;
  }
  if (layout_.mode == RnnParam::kLstm) {
    float* squashed = grad_recurrent;
    activate({Activation::kTanh}, n, cell, squashed);
    for (Index i = 0; i < n; ++i) {
      const float in = gates[i], keep = gates[n + i], fresh = gates[2 * n + i];
      const float out = gates[3 * n + i];
      const float grad = grad_cell[i] + grad_state[i] * out * (1 - squashed[i] * squashed[i]);
      grad_input[i] = grad * fresh * in * (1 - in);
      grad_input[n + i] = grad * old_cell[i] * keep * (1 - keep);
      grad_input[2 * n + i] = grad * in * (1 - fresh * fresh);
      grad_input[3 * n + i] = grad_state[i] * squashed[i] * out * (1 - out);
      grad_cell[i] = grad * keep;
    }
  } else {
    const bool relu = layout_.mode == RnnParam::kRelu;
    for (Index i = 0; i < n; ++i) {
      grad_input[i] =
          grad_state[i] * (relu ? (gates[i] > 0 ? 1.0F : 0.0F) : 1 - gates[i] * gates[i]);
    }
  }
  std::copy_n(grad_input, width(), grad_recurrent);
  std::fill_n(grad_state, n, 0.0F);
}

void Sweep::backward(const SweepWeights<const float>& weights, const float* data,
                     const float* grad_out, float* grad_state, float* grad_cell, float* grad_data,
                     const SweepWeights<float>& grads) const {
  const Index batch = layout_.batch;
  const Index size = layout_.size;
  const Index rows = layout_.steps * batch;
  // The first is in time order, like the data. The second is in step order, like the states.
  const Buffer grad_input = borrow(rows * width()), grad_recurrent = borrow(rows * width());
  kernels::SharedFactor factor(size, width(), plain(weights.recurrent), layout_.steps);
  for (Index step = layout_.steps; step-- > 0;) {
    float* recurrent = grad_recurrent.get() + step * batch * width();
    for_each_block(batch, items_per_task(8 * width()), [&](Index first, Index count) {
      for (Index i = first; i < first + count; ++i) {
        const Index row = time_of(step) * batch + i;
        float* state = grad_state + i * size;
        for (Index j = 0; j < size; ++j) state[j] += grad_out[row * layout_.out_width + j];
        backward_cell(gates_.get() + row * width(), step * state_size() + i * size, state,
                      grad_cell != nullptr ? grad_cell + i * size : nullptr,
                      grad_input.get() + row * width(), recurrent + i * width());
      }
    });
    factor.add_product(batch, recurrent, grad_state);
  }
  kernels::gemm(rows, layout_.features, width(), plain(grad_input.get()), plain(weights.input),
                Write::kAdd, grad_data);
  kernels::gemm(width(), layout_.features, rows, transposed(grad_input.get()), plain(data),
                Write::kReplace, grads.input);
  kernels::gemm(width(), size, rows, transposed(grad_recurrent.get()), plain(states_.get()),
                Write::kReplace, grads.recurrent);
  bias_gradient({rows, width(), 1}, grad_input.get(), grads.input_bias);
  bias_gradient({rows, width(), 1}, grad_recurrent.get(), grads.recurrent_bias);
}

}  // namespace mxnet::core
