// The kernels without weights of their own: known values, and gradients against differences.
#include <mxnet_core/activation.h>
#include <mxnet_core/binary.h>
#include <mxnet_core/deconvolution.h>
#include <mxnet_core/dot.h>
#include <mxnet_core/normalization.h>
#include <mxnet_core/pooling.h>
#include <mxnet_core/rearrange.h>
#include <mxnet_core/rnn.h>
#include <mxnet_core/softmax.h>

#include <cmath>
#include <functional>

#include "smoke.h"

namespace smoke {
namespace {

using core::Input;
using core::Output;

Array of(const Shape& shape, std::vector<float> values) {
  Array array(shape);
  array.values = std::move(values);
  return array;
}

// `backward(dy, x, y, dx)` must give the slope of sum(dy * forward(x)) along a random direction.
void check(const std::string& name, const Array& x, const Array& expected,
           const std::function<void(Input, Output)>& forward,
           const std::function<void(Input, Input, Input, Output)>& backward) {
  Array y(expected.shape, kNaN), dx(x.shape, kNaN);
  forward(x.in(), y.out());
  expect_close(name, y, expected, 1e-5F);

  const Array dy = random_array(y.shape, 1), direction = random_array(x.shape, 2);
  backward(dy.in(), x.in(), y.in(), dx.out());
  constexpr float kStep = 0.01F;
  Array slope({1}), difference({1});
  for (Index i = 0; i < x.size(); ++i) slope[0] += dx[i] * direction[i];
  for (const float step : {kStep, -kStep}) {
    Array moved = x;
    for (Index i = 0; i < x.size(); ++i) moved[i] += step * direction[i];
    forward(moved.in(), y.out());
    for (Index i = 0; i < y.size(); ++i) difference[0] += dy[i] * y[i] / (2 * step);
  }
  expect_close(name + " gradient", slope, difference, 2e-3F);
}

void check_elementwise() {
  const core::Activation gelu{core::Activation::kGelu};
  check(
      "GELU", of({3}, {-1, 0, 2}), of({3}, {-0.15865525F, 0, 1.9544997F}),
      [&](auto&& x, auto&& y) { core::activation_forward(gelu, x, y); },
      [&](auto&& dy, auto&& x, auto&& y, auto&& dx) {
        core::activation_backward(gelu, dy, x, y, dx);
      });
  const Array row = of({3}, {1, 2, 4});
  check(
      "broadcast_div", of({2, 1}, {1, 2}), of({2, 3}, {1, 2, 4, 0.5F, 1, 2}),
      [&](auto&& x, auto&& y) { core::binary_forward(core::Binary::kDivide, row.in(), x, y); },
      [&](auto&& dy, auto&& x, auto&& /*y*/, auto&& dx) {
        core::binary_backward(core::Binary::kDivide, dy, row.in(), x, std::nullopt, dx);
      });
  const std::int32_t two = 2;
  const core::Lengths lengths({&two, {1}});
  check(
      "softmax", of({3}, {0, std::log(3.0F), 9}), of({3}, {0.25F, 0.75F, 0}),
      [&](auto&& x, auto&& y) { core::softmax_forward({}, x, lengths, y); },
      [&](auto&& dy, auto&& /*x*/, auto&& y, auto&& dx) {
        core::softmax_backward({}, dy, y, lengths, dx);
      });
}

void check_matrices() {
  const Array matrix = of({2, 3}, {1, 2, 3, 4, 5, 6});
  Array spare({2, 3});
  check(
      "transpose", matrix, of({3, 2}, {1, 4, 2, 5, 3, 6}),
      [](auto&& x, auto&& y) { core::transpose_forward({}, x, y); },
      [](auto&& dy, auto&& /*x*/, auto&& /*y*/, auto&& dx) {
        core::transpose_backward({}, dy, dx);
      });
  check(
      "concat", of({2, 1}, {7, 8}), of({2, 4}, {1, 2, 3, 7, 4, 5, 6, 8}),
      [&](auto&& x, auto&& y) { core::concat_forward(1, {matrix.in(), x}, y); },
      [&](auto&& dy, auto&& /*x*/, auto&& /*y*/, auto&& dx) {
        core::concat_backward(1, dy, {spare.out(), dx});
      });
  check(
      "dot", of({2, 1}, {1, 10}), of({1, 3}, {41, 52, 63}),
      [&](auto&& x, auto&& y) { core::dot_forward({true}, x, matrix.in(), y); },
      [&](auto&& dy, auto&& x, auto&& /*y*/, auto&& dx) {
        core::dot_backward({true}, dy, x, matrix.in(), dx, spare.out());
      });
}

void check_windows() {
  core::PoolingParam pooling;
  pooling.kernel = pooling.stride = {2};
  pooling.convention = core::PoolingParam::kFull;
  check(
      "Pooling", of({1, 1, 5}, {1, 3, -2, -4, 5}), of({1, 1, 3}, {3, -2, 5}),
      [&](auto&& x, auto&& y) { core::pooling_forward(pooling, x, y); },
      [&](auto&& dy, auto&& x, auto&& y, auto&& dx) {
        core::pooling_backward(pooling, dy, x, y, dx);
      });
  if (!trains) return;
  core::DeconvolutionParam twice;
  twice.convolution.stride = {2};
  const Array taps = of({1, 1, 3}, {1, 2, 3});
  check(
      "Deconvolution", of({1, 1, 2}, {1, 10}), of({1, 1, 5}, {1, 2, 13, 20, 30}),
      [&](auto&& x, auto&& y) {
        core::deconvolution_forward(twice, x, taps.in(), std::nullopt, y);
      },
      [&](auto&& dy, auto&& x, auto&& /*y*/, auto&& dx) {
        core::deconvolution_backward(twice, dy, x, taps.in(), {dx, {}, {}});
      });
}

void check_norms() {
  // Of mean 2 and deviation 5.
  const std::vector<float> values = {9, -5, 3, 1}, scaled = {4.8F, -0.8F, 2.4F, 1.6F};
  const Array twos({4}, 2), two({1}, 2);
  Array gamma({4}), beta({4}), mean({1}), variance({1}), one_gamma({1}), one_beta({1});
  check(
      "LayerNorm", of({1, 4}, values), of({1, 4}, scaled),
      [&](auto&& x, auto&& y) { core::layer_norm_forward({}, x, twos.in(), twos.in(), y); },
      [&](auto&& dy, auto&& x, auto&& /*y*/, auto&& dx) {
        core::layer_norm_backward({}, dy, x, twos.in(), {dx, gamma.out(), beta.out()});
      });
  const core::BatchNormParam batch{1, 0, false};
  const core::Moments moments{mean.in(), variance.in()};
  check(
      "BatchNorm", of({2, 1, 2}, values), of({2, 1, 2}, scaled),
      [&](auto&& x, auto&& y) {
        core::batch_moments(batch, x, mean.out(), variance.out());
        core::batch_norm_forward(batch, x, two.in(), two.in(), moments, y);
      },
      [&](auto&& dy, auto&& x, auto&& /*y*/, auto&& dx) {
        core::batch_norm_backward(batch, dy, x, two.in(), moments, true,
                                  {dx, one_gamma.out(), one_beta.out()});
      });
  const core::LrnParam lrn{3, 3, 1, 1};
  check(
      "LRN", of({1, 3}, {1, 2, 3}), of({1, 3}, {1.F / 6, 2.F / 15, 3.F / 14}),
      [&](auto&& x, auto&& y) { core::lrn_forward(lrn, x, y); },
      [&](auto&& dy, auto&& x, auto&& /*y*/, auto&& dx) { core::lrn_backward(lrn, dy, x, dx); });
}

void check_lstm() {
  // With every weight 1 and no bias, all four gates see the input plus the state.
  Array weights({16}), expected({2, 1, 1}), zero({1, 1, 1});
  for (Index i = 0; i < 8; ++i) weights[i] = 1;
  const Array data = of({2, 1, 1}, {0.5F, -1});
  float cell = 0;
  for (Index step = 0; step < 2; ++step) {
    const float sum = data[step] + (step > 0 ? expected[0] : 0);
    const float gate = 1 / (1 + std::exp(-sum));
    cell = gate * (cell + std::tanh(sum));
    expected[step] = gate * std::tanh(cell);
  }
  Array grad_weights({16}), grad_state({1, 1, 1}), grad_cell({1, 1, 1});
  check(
      "LSTM", data, expected,
      [&](auto&& x, auto&& y) {
        core::rnn_forward({}, {x, weights.in(), zero.in(), zero.in()}, {y, {}, {}});
      },
      [&](auto&& dy, auto&& x, auto&& /*y*/, auto&& dx) {
        core::rnn_backward({}, {dy, {}, {}}, {x, weights.in(), zero.in(), zero.in()},
                           {dx, grad_weights.out(), grad_state.out(), grad_cell.out()});
      });
}

}  // namespace

void check_operators() {
  check_elementwise();
  check_matrices();
  check_windows();
  check_norms();
  check_lstm();
}

}  // namespace smoke
