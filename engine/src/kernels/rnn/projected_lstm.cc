#include "kernels/rnn/projected_lstm.h"

#include <algorithm>

#include "kernels/common/weighted.h"
#include "kernels/gemm/gemm.h"
#include "kernels/layers/select.h"
#include "kernels/rnn/sweep.h"

namespace mxnet::core {
namespace {

std::vector<float> zeros(Index count) {
  return std::vector<float>(static_cast<std::size_t>(count));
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

void projected_lstm_forward(const RnnParam& param, Index projection, const RnnInputs<Input>& inputs,
                            const RnnOutputs<Output>& outputs) {
  using blas::plain, blas::transposed, blas::Write;
  const Index steps = inputs.data.shape()[0], batch = inputs.data.shape()[1];
  const Index size = param.size, width = 4 * size, directions = param.bidirectional ? 2 : 1;
  const float* matrix = inputs.parameters.data();
  const float* bias = matrix + inputs.parameters.size() - param.layers * directions * 2 * width;
  std::vector<float> below(inputs.data.data(), inputs.data.data() + inputs.data.size());
  std::vector<float> gates = zeros(steps * batch * width), recurrent = zeros(batch * width);
  std::vector<float> wide = zeros(batch * size);
  for (Index layer = 0, sweep = 0; layer < param.layers; ++layer) {
    const Index features = layer == 0 ? inputs.data.shape()[2] : directions * projection;
    std::vector<float> above = zeros(outputs.out.size());
    for (Index direction = 0; direction < directions; ++direction, ++sweep, bias += 2 * width) {
      const auto part = [&](const auto& states, Index extent) {
        return states.data() + sweep * batch * extent;
      };
      const float *first_state = part(inputs.state, projection),
                  *first_cell = part(inputs.cell.value_or(inputs.state), size);
      std::vector<float> state(first_state, first_state + batch * projection);
      std::vector<float> cell(first_cell, first_cell + batch * size);
      if (steps > 0) {
        kernels::library().forward(layers::FullyConnected{steps * batch, features, width},
                                   below.data(), matrix, bias, gates.data());
      }
      matrix += width * features;
      for (Index step = 0; step < steps; ++step) {
        const Index row = (direction == 0 ? step : steps - 1 - step) * batch;
        fill_with_bias({batch, width, 1}, bias + width, recurrent.data());
        kernels::library_gemm(batch, width, projection, plain(state.data()), transposed(matrix),
                              Write::kAdd, recurrent.data());
        for (Index i = 0; i < batch; ++i) {
          float *own = gates.data() + (row + i) * width, *kept = cell.data() + i * size;
          for (Index j = 0; j < width; ++j) own[j] += recurrent.data()[i * width + j];
          lstm_cell(size, own, kept, kept, wide.data() + i * size);
        }
        kernels::library_gemm(batch, projection, size, plain(wide.data()),
                              transposed(matrix + width * projection), Write::kReplace,
                              state.data());
        for (Index i = 0; i < batch; ++i) {
          std::copy_n(state.data() + i * projection, projection,
                      above.data() + ((row + i) * directions + direction) * projection);
        }
      }
      matrix += (width + size) * projection;
      if (outputs.state) std::copy(state.begin(), state.end(), part(*outputs.state, projection));
      if (outputs.cell) std::copy(cell.begin(), cell.end(), part(*outputs.cell, size));
    }
    below = std::move(above);
  }
  std::copy(below.begin(), below.end(), outputs.out.data());
}

}  // namespace mxnet::core
