#include "kernels/rnn/stepwise.h"

#include <algorithm>
#include <cmath>

#include "kernels/common/weighted.h"
#include "kernels/eltwise/blocks.h"
#include "kernels/gemm/gemm.h"
#include "kernels/layers/select.h"
#include "kernels/rnn/sweep.h"

namespace mxnet::core {
namespace {

std::vector<float> zeros(Index count) {
  return std::vector<float>(static_cast<std::size_t>(count));
}

// Clips an LSTM's new cell, and computes its state again.
void clip_cell(const RnnVariant& variant, Index n, const float* output_gate, float* cell,
               float* state) {
  if (!variant.clip) return;
  const auto [low, high] = *variant.clip;
  for (Index i = 0; i < n; ++i)
    cell[i] = variant.clips_nan && std::isnan(cell[i]) ? low : std::clamp(cell[i], low, high);
  activate({Activation::kTanh}, n, cell, state);
  apply_binary(Binary::kMultiply, n, state, output_gate, state);
}

}  // namespace

RnnShapes projected_lstm_shapes(const RnnParam& param, Index projection, const Shape& data) {
  // Throws if the parameter count would overflow.
  element_count({param.layers, 64, param.size, std::max(data[2], projection)});
  const Index directions = param.bidirectional ? 2 : 1;
  const Index sweeps = param.layers * directions;
  const Index features = directions * (data[2] + (param.layers - 1) * directions * projection);
  return {{param.size * (4 * features + sweeps * (5 * projection + 8))},
          {sweeps, data[1], projection},
          {data[0], data[1], directions * projection}};
}

void stepwise_forward(const RnnParam& param, const RnnVariant& variant, const Index* lengths,
                      const RnnInputs<Input>& inputs, const RnnOutputs<Output>& outputs) {
  using blas::plain, blas::transposed, blas::Write;
  const Index steps = inputs.data.shape()[0], batch = inputs.data.shape()[1];
  const Index size = param.size, width = gate_count(param.mode) * size,
              directions = param.bidirectional ? 2 : 1;
  const Index narrow = variant.projection.value_or(size);
  const float* matrix = inputs.parameters.data();
  const float* bias = matrix + inputs.parameters.size() - param.layers * directions * 2 * width;
  std::vector<float> below(inputs.data.data(), inputs.data.data() + inputs.data.size());
  std::vector<float> gates = zeros(steps * batch * width), recurrent = zeros(batch * width);
  std::vector<float> wide = zeros(batch * size), projected = zeros(batch * narrow);
  for (Index layer = 0, sweep = 0; layer < param.layers; ++layer) {
    const Index features = layer == 0 ? inputs.data.shape()[2] : directions * narrow;
    std::vector<float> above = zeros(outputs.out.size());
    for (Index direction = 0; direction < directions; ++direction, ++sweep, bias += 2 * width) {
      const auto part = [&](const auto& states, Index extent) {
        return states.data() + sweep * batch * extent;
      };
      const float *first_state = part(inputs.state, narrow),
                  *first_cell = part(inputs.cell.value_or(inputs.state), size);
      std::vector<float> state(first_state, first_state + batch * narrow);
      std::vector<float> cell(first_cell, first_cell + batch * size);
      if (steps > 0) {
        kernels::library().forward(layers::FullyConnected{steps * batch, features, width},
                                   below.data(), matrix, bias, gates.data());
      }
      matrix += width * features;
      kernels::SharedFactor factor(width, narrow, transposed(matrix), steps);
      for (Index step = 0; step < steps; ++step) {
        const Index time = direction == 0 ? step : steps - 1 - step, row = time * batch;
        const auto has_ended = [&](Index i) { return lengths != nullptr && time >= lengths[i]; };
        fill_with_bias({batch, width, 1}, bias + width, recurrent.data());
        factor.add_product(batch, state.data(), recurrent.data());
        for (Index i = 0; i < batch; ++i) {
          if (has_ended(i)) continue;
          float *own = gates.data() + (row + i) * width, *kept = cell.data() + i * size,
                *next = wide.data() + i * size;
          step_cell(param.mode, size, own, recurrent.data() + i * width,
                    {state.data() + i * narrow, kept}, {next, kept});
          if (variant.clip) clip_cell(variant, size, own + 3 * size, kept, next);
        }
        if (variant.projection) {
          kernels::library_gemm(batch, narrow, size, plain(wide.data()),
                                transposed(matrix + width * narrow), Write::kReplace,
                                projected.data());
        }
        for (Index i = 0; i < batch; ++i) {
          if (has_ended(i)) continue;
          const float* const next = (variant.projection ? projected : wide).data() + i * narrow;
          std::copy_n(next, narrow, state.data() + i * narrow);
          std::copy_n(next, narrow, above.data() + ((row + i) * directions + direction) * narrow);
        }
      }
      matrix += (width + (variant.projection ? size : 0)) * narrow;
      if (outputs.state) std::copy(state.begin(), state.end(), part(*outputs.state, narrow));
      if (outputs.cell) std::copy(cell.begin(), cell.end(), part(*outputs.cell, size));
    }
    below = std::move(above);
  }
  std::copy(below.begin(), below.end(), outputs.out.data());
}

}  // namespace mxnet::core
