// Every kernel against its definition. The numbers must be the same with any back end.
#include <mxnet_core/convolution.h>
#include <mxnet_core/dropout.h>
#include <mxnet_core/fully_connected.h>
#include <mxnet_core/mshadow.h>
#include <mxnet_core/unary.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <functional>
#include <limits>

#include "smoke.h"

namespace smoke {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

void expect_refusal(const std::string& cause, const std::function<void()>& call) {
  std::string message = "no error";
  try {
    call();
  } catch (const std::invalid_argument& error) {
    message = error.what();
  }
  expect(message.find(cause) != std::string::npos, "expected '" + cause + "', got: " + message);
}

Shape coordinates(Index i, const Shape& shape) {
  Shape at(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; i /= shape[axis]) at[axis] = i % shape[axis];
  return at;
}

void check_unary(const std::string& name, core::Unary function, double (*value)(double),
                 double (*slope)(double)) {
  for (const Index size : {0, 1, 9001}) {
    Array x = random_array({size}, 1, 4);
    if (size > 1) std::copy_n(std::vector{kNaN, kInfinity, -kInfinity, 0.0F}.data(), 4, &x[0]);
    const Array dy = random_array({size}, 2);
    Array y({size}, kNaN), dx = y, expected_y = y, expected_dx = y;
    for (Index i = 0; i < size; ++i) {
      expected_y[i] = static_cast<float>(value(x[i]));
      expected_dx[i] = static_cast<float>(dy[i] * slope(x[i]));
    }
    core::unary_forward(function, x.in(), y.out());
    core::unary_backward(function, dy.in(), x.in(), y.in(), dx.out());
    expect_close(name, y, expected_y, 1e-6F);
    expect_close(name + " gradient", dx, expected_dx, 1e-6F);
    core::unary_forward(function, x.in(), x.out());
    expect_close(name + " in place", x, expected_y, 1e-6F);
  }
}

Array dropout_mask(const core::DropoutParam& param, std::uint64_t seed, const Shape& shape) {
  Array mask(shape, 1);
  core::dropout_forward(param, seed, mask.in(), mask.out());
  return mask;
}

void check_dropout_stream() {
  // Philox4x32-10's published answer for a zero key and counter. An element is kept exactly
  // when its word, as a fraction of 2^32, is at least p.
  const std::vector<double> words = {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8};
  for (std::size_t i = 0; i < words.size(); ++i) {
    expect(dropout_mask({std::ldexp(words[i], -32), {}}, 0, {4}).values[i] != 0 &&
               dropout_mask({std::ldexp(words[i] + 1, -32), {}}, 0, {4}).values[i] == 0,
           "Dropout does not draw from Philox4x32-10");
  }
  // One number for all back ends and thread counts, over several blocks and a 64-bit seed.
  const Array mask = dropout_mask({0.5, {}}, 0x0123456789abcdef, {20001});
  Index kept = 0;
  for (Index i = 0; i < mask.size(); ++i) kept += mask[i] != 0 ? i : 0;
  expect(kept == 99365673, "Dropout's mask has the fingerprint " + std::to_string(kept));
}

void check_dropout() {
  const Shape shape = {7, 31, 101};
  const Array x = random_array(shape, 3);
  for (const Shape& axes : {Shape{}, Shape{0}, Shape{1}, Shape{-1}, Shape{0, 2}}) {
    const core::DropoutParam param{0.25, axes};
    const Shape mask_shape = core::dropout_mask_shape(param, shape);
    const Array mask = dropout_mask({0.25, {}}, 9, mask_shape);
    Array y(shape, kNaN), dx = y, expected = y;
    for (Index i = 0; i < x.size(); ++i) {
      const Shape at = coordinates(i, shape);
      Index m = 0;
      for (std::size_t a = 0; a < at.size(); ++a) m = m * mask_shape[a] + at[a] % mask_shape[a];
      expected[i] = mask[m] != 0 ? x[i] / 0.75F : 0;
    }
    core::dropout_forward(param, 9, x.in(), y.out());
    core::dropout_backward(param, 9, x.in(), dx.out());
    expect_close("Dropout with axes " + core::to_string(axes), y, expected, 1e-6F);
    expect_close("Dropout gradient", dx, expected, 1e-6F);
  }
  const Array mask = dropout_mask({0.25, {}}, 9, shape);
  const auto dropped = static_cast<double>(std::count(mask.values.begin(), mask.values.end(), 0.F));
  expect(std::abs(dropped / static_cast<double>(mask.size()) - 0.25) < 0.015, "Dropout's rate");
  expect(mask.values != dropout_mask({0.25, {}}, 10, shape).values, "Dropout ignores its seed");
  expect_close("Dropout with p = 0", dropout_mask({0, {}}, 1, {9}), Array({9}, 1), 0);
  expect_close("Dropout with p = 1", dropout_mask({1, {}}, 1, {9}), Array({9}, 0), 0);
}

// A layer with weights is a sum of terms out[o] += data[d] * weight[w], and its gradients are
// sums over the same terms. So a reference only has to list them.
struct LayerCase {
  LayerCase(const Shape& data_shape, const Shape& weight_shape, const Shape& out_shape)
      : data(random_array(data_shape, 4)),
        weight(random_array(weight_shape, 5)),
        bias(random_array({weight_shape[0]}, 6)),
        grad_out(random_array(out_shape, 7)),
        out(out_shape),
        grad_data(data_shape),
        grad_weight(weight_shape),
        grad_bias(bias.shape),
        biases(out_shape) {}

  void term(Index o, Index d, Index w) {
    out[o] += data[d] * weight[w];
    grad_data[d] += grad_out[o] * weight[w];
    grad_weight[w] += grad_out[o] * data[d];
  }

  void bias_term(Index o, Index b) {
    biases[o] = bias[b];
    grad_bias[b] += grad_out[o];
  }

  template <typename Param, typename Forward, typename Backward>
  void check(const std::string& op, const Param& param, Forward forward, Backward backward) {
    const std::string name = op + " of " + core::to_string(data.shape);
    constexpr float kTolerance = 1e-4F;
    Array y(out.shape, kNaN);
    forward(param, data.in(), weight.in(), std::nullopt, y.out());
    expect_close(name + " without bias", y, out, kTolerance);
    forward(param, data.in(), weight.in(), bias.in(), y.out());
    for (Index i = 0; i < out.size(); ++i) out[i] += biases[i];
    expect_close(name, y, out, kTolerance);

    if (!trains) return;
    Array dx(data.shape, kNaN), dw(weight.shape, kNaN), db(bias.shape, kNaN);
    backward(param, grad_out.in(), data.in(), weight.in(), {dx.out(), {}, {}});
    backward(param, grad_out.in(), data.in(), weight.in(), {{}, dw.out(), db.out()});
    expect_close(name + ", data gradient", dx, grad_data, kTolerance);
    expect_close(name + ", weight gradient", dw, grad_weight, kTolerance);
    expect_close(name + ", bias gradient", db, grad_bias, kTolerance);
  }

  Array data, weight, bias, grad_out;
  Array out, grad_data, grad_weight, grad_bias, biases;
};

void check_fully_connected(bool flatten, const Shape& data, const Shape& weight, const Shape& out) {
  LayerCase layer(data, weight, out);
  const Index units = weight[0];
  const Index features = weight[1];
  for (Index o = 0; o < layer.out.size(); ++o) {
    layer.bias_term(o, o % units);
    for (Index f = 0; f < features; ++f) {
      layer.term(o, o / units * features + f, o % units * features + f);
    }
  }
  layer.check("FullyConnected", core::FullyConnectedParam{flatten}, core::fully_connected_forward,
              core::fully_connected_backward);
}

void check_convolution(const core::ConvolutionParam& param, const Shape& data, const Shape& weight,
                       const Shape& out) {
  LayerCase layer(data, weight, out);
  const Shape filter(weight.begin() + 1, weight.end());
  std::vector<Shape> taps;
  taps.reserve(static_cast<std::size_t>(core::element_count(filter)));
  for (Index t = 0; t < core::element_count(filter); ++t) taps.push_back(coordinates(t, filter));
  for (Index o = 0; o < layer.out.size(); ++o) {
    const Shape at = coordinates(o, out);
    const Index group = at[1] / (weight[0] / param.groups);
    layer.bias_term(o, at[1]);
    Index w = at[1] * static_cast<Index>(taps.size());
    for (const Shape& tap : taps) {
      Index d = at[0] * data[1] + group * weight[1] + tap[0];
      bool inside = true;
      for (std::size_t a = 0; a + 2 < data.size(); ++a) {
        const Index x = at[a + 2] * param.stride[a] + tap[a + 1] * param.dilate[a] - param.pad[a];
        inside = inside && x >= 0 && x < data[a + 2];
        d = d * data[a + 2] + x;
      }
      if (inside) layer.term(o, d, w);
      ++w;
    }
  }
  layer.check("Convolution", param, core::convolution_forward, core::convolution_backward);
}

void check_layers() {
  check_fully_connected(true, {5, 3, 7}, {11, 21}, {5, 11});
  check_fully_connected(false, {5, 3, 7}, {11, 7}, {5, 3, 11});
  check_fully_connected(true, {33, 129}, {65, 129}, {33, 65});
  check_fully_connected(true, {1, 1}, {1, 1}, {1, 1});
  check_fully_connected(true, {0, 4}, {3, 4}, {0, 3});
  check_fully_connected(true, {2, 0}, {3, 0}, {2, 3});

  check_convolution({{2}, {3}, {1}, 1}, {2, 3, 17}, {5, 3, 3}, {2, 5, 7});
  check_convolution({{1}, {1}, {4}, 1}, {1, 2, 3}, {2, 2, 2}, {1, 2, 10});
  check_convolution({{1, 1}, {1, 1}, {1, 1}, 1}, {1, 16, 17, 17}, {8, 16, 3, 3}, {1, 8, 17, 17});
  check_convolution({{2, 1}, {1, 2}, {0, 2}, 2}, {3, 4, 8, 7}, {6, 2, 3, 2}, {3, 6, 3, 9});
  check_convolution({{2, 2}, {1, 1}, {1, 1}, 8}, {2, 8, 7, 7}, {8, 1, 3, 3}, {2, 8, 4, 4});
  check_convolution({{2, 2}, {1, 1}, {0, 0}, 1}, {2, 8, 6, 6}, {8, 8, 1, 1}, {2, 8, 3, 3});
  check_convolution({{1, 2, 1}, {2, 1, 1}, {1, 0, 1}, 2}, {2, 4, 5, 6, 4}, {4, 2, 2, 3, 3},
                    {2, 4, 5, 2, 4});
  check_convolution({{1}, {1}, {0}, 1}, {0, 2, 5}, {3, 2, 2}, {0, 3, 4});
  check_convolution({{1}, {1}, {0}, 1}, {2, 0, 5}, {3, 0, 2}, {2, 3, 4});
}

void check_mshadow_tensors() {
  using Matrix = mshadow::Tensor<mshadow::cpu, 2, float>;
  Array x({2, 3}, 2), w({4, 3}, 0.5F), y({2, 4});
  const Matrix data(x.values.data(), mshadow::Shape2(2, 3));
  const Matrix weight(w.values.data(), mshadow::Shape2(4, 3));
  const Matrix out(y.values.data(), mshadow::Shape2(2, 4));
  core::fully_connected_forward({}, data, weight, std::nullopt, out);
  expect_close("FullyConnected of mshadow tensors", y, Array({2, 4}, 3), 0);

  const mshadow::TensorContainer<mshadow::cpu, 2, float> padded(mshadow::Shape2(2, 65));
  expect_refusal("padded rows", [&] { core::unary_forward(core::Unary::kExp, padded, padded); });
}

void check_refusals() {
  Array a({4, 4}), b({4, 5});
  const auto convolve = [](const core::ConvolutionParam& param, const Shape& weight) {
    core::convolution_output_shape(param, {1, 4, 5}, weight);
  };
  expect_refusal("out has shape (4, 5), expected (4, 4)",
                 [&] { core::unary_forward(core::Unary::kErf, a.in(), b.out()); });
  expect_refusal("out overlaps data",
                 [&] { core::unary_forward(core::Unary::kErf, {&a[0], {8}}, {&a[1], {8}}); });
  expect_refusal("out overlaps data",
                 [&] { core::fully_connected_forward({}, a.in(), a.in(), std::nullopt, a.out()); });
  expect_refusal("weight has shape (4, 5), expected (4, 4)",
                 [&] { core::fully_connected_output_shape({}, a.shape, b.shape); });
  expect_refusal("p is 1.5", [] { dropout_mask({1.5, {}}, 0, {3}); });
  expect_refusal("axes (1)", [] { dropout_mask({0.5, {1}}, 0, {3}); });
  expect_refusal("is larger than data", [&] { convolve({}, {2, 4, 6}); });
  expect_refusal("stride (0)", [&] { convolve({{0}, {}, {}, 1}, {2, 4, 3}); });
  expect_refusal("into 3 groups", [&] { convolve({{}, {}, {}, 3}, {3, 1, 3}); });
  expect_refusal("too many elements", [] { core::element_count({1LL << 40, 1LL << 40}); });
  expect(core::fully_connected_weight_shape({}, {1, 1 << 16, 1 << 16}, 2) == Shape{2, 1LL << 32},
         "a count past 2^31 wraps");
}

}  // namespace

void check_kernels() {
  check_unary(
      "erf", core::Unary::kErf, [](double x) { return std::erf(x); },
      [](double x) { return std::exp(-x * x) / std::sqrt(std::atan(1.0)); });
  check_unary(
      "exp", core::Unary::kExp, [](double x) { return std::exp(x); },
      [](double x) { return std::exp(x); });
  check_unary(
      "tanh", core::Unary::kTanh, [](double x) { return std::tanh(x); },
      [](double x) { return 1 / (std::cosh(x) * std::cosh(x)); });
  check_dropout_stream();
  check_dropout();
  check_layers();
  check_mshadow_tensors();
  check_refusals();
  check_operators();
  std::puts("kernels: correct");
}

}  // namespace smoke
