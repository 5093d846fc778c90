#include <mxnet_core/rnn.h>

#include "kernels/tensors.h"

namespace {

using core::RnnParam;

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

// One layer in one direction.
Reference unrolled(const RnnParam& param, const Tensor& x, const Tensor& weights,
                   const Tensor& state, const Tensor& first_cell) {
  const Index size = param.size, batch = x.shape[1], features = x.shape[2];
  const Index rows = size * (param.mode == RnnParam::kLstm  ? 4
                             : param.mode == RnnParam::kGru ? 3
                                                            : 1);
  const Index recurrent = rows * features, biases = recurrent + rows * size;
  Reference out, before(state.values.begin(), state.values.end());
  Reference cells(first_cell.values.begin(), first_cell.values.end());
  for (Index step = 0; step < x.shape[0]; ++step) {
    for (Index at = 0; at < batch * size; ++at) {
      const Index sample = at / size;
      const auto of_input = [&](Index gate) {
        const Index row = gate * size + at % size;
        double sum = weights[biases + row];
        for (Index i = 0; i < features; ++i)
          sum += weights[row * features + i] * x[(step * batch + sample) * features + i];
        return sum;
      };
      const auto of_state = [&](Index gate) {
        const Index row = gate * size + at % size;
        double sum = weights[biases + rows + row];
        for (Index i = 0; i < size; ++i)
          sum += weights[recurrent + row * size + i] * before.data()[sample * size + i];
        return sum;
      };
      const auto sum = [&](Index gate) { return of_input(gate) + of_state(gate); };
      if (param.mode == RnnParam::kLstm) {
        double& cell = cells.data()[at];
        cell = sigmoid(sum(1)) * cell + sigmoid(sum(0)) * std::tanh(sum(2));
        out.push_back(sigmoid(sum(3)) * std::tanh(cell));
      } else if (param.mode == RnnParam::kGru) {
        const double next = std::tanh(of_input(2) + sigmoid(sum(0)) * of_state(2));
        out.push_back(next + sigmoid(sum(1)) * (before.data()[at] - next));
      } else {
        out.push_back(param.mode == RnnParam::kRelu ? std::max(sum(0), 0.0) : std::tanh(sum(0)));
      }
    }
    before.assign(out.end() - batch * size, out.end());
  }
  return out;
}

}  // namespace

TEST_SUITE_BEGIN("kernels");

TEST_CASE("each kind of recurrent layer") {
  Random random(25);
  for (int i = 0; i < 24; ++i) {
    const RnnParam param{static_cast<RnnParam::Mode>(i % 4), random.between(1, 37)};
    const Tensor x =
        random.floats({random.between(1, 4), random.between(1, 15), random.between(1, 20)});
    INFO("case ", i, " on ", core::to_string(x.shape));
    const core::RnnShapes shapes = core::rnn_shapes(param, x.shape);
    const Tensor weights = random.floats(shapes.parameters, 0.25);
    const Tensor state = random.floats(shapes.state), cell = random.floats(shapes.state);
    core::RnnInputs<core::Input> inputs{x.in(), weights.in(), state.in(), {}};
    if (param.mode == RnnParam::kLstm) inputs.cell = cell.in();
    Tensor y(shapes.out);
    core::rnn_forward(param, inputs, {y.out(), {}, {}});
    CHECK(error_of(y.in(), unrolled(param, x, weights, state, cell)) < 1e-5);
  }
}

TEST_SUITE_END();
