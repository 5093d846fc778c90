// Each backward pass against central differences of its own forward pass, which the other files
// compare with references.
#include <mxnet_core/activation.h>
#include <mxnet_core/deconvolution.h>
#include <mxnet_core/fully_connected.h>
#include <mxnet_core/normalization.h>
#include <mxnet_core/pooling.h>
#include <mxnet_core/rnn.h>
#include <mxnet_core/softmax.h>

#include <functional>

#include "kernels/tensors.h"

namespace {

constexpr float kStep = 1.0F / 128;

// The loss is the dot product of the forward pass's result with `grad`.
class Loss {
 public:
  Loss(Random& random, const Shape& shape, std::function<void(const core::Output&)> forward)
      : grad(random.floats(shape)), out(shape), forward_(std::move(forward)) {
    forward_(out.out());
  }

  // The error of `claimed` as the gradient of an input that the forward pass reads.
  double error(Tensor& input, const Tensor& claimed) const {
    Reference slopes;
    for (float& value : input.values) {
      const float before = value;
      value = before + kStep;
      const double above = now();
      value = before - kStep;
      slopes.push_back((above - now()) / (2 * kStep));
      value = before;
    }
    return error_of(claimed.in(), slopes);
  }

  Tensor grad, out;

 private:
  double now() const {
    Tensor result(out.shape);
    forward_(result.out());
    double sum = 0;
    for (Index i = 0; i < result.in().size(); ++i) sum += result[i] * grad[i];
    return sum;
  }

  std::function<void(const core::Output&)> forward_;
};

// Values that are further than a step from zero and from each other, so that none crosses a kink.
Tensor spaced(Random& random, const Shape& shape) {
  Tensor tensor(shape);
  const Index size = tensor.in().size(), half = size / 2;
  for (Index i = 0; i < size; ++i) {
    tensor.values.data()[i] = (static_cast<float>(i - half) + 0.5F) * 4 * kStep;
    std::swap(tensor.values.data()[i], tensor.values.data()[random.between(0, i)]);
  }
  return tensor;
}

constexpr double kTolerance = 5e-3;

}  // namespace

TEST_SUITE_BEGIN("kernels");

TEST_CASE("the gradient of pooling") {
  Random random(20);
  for (int i = 0; i < 12; ++i) {
    core::PoolingParam param{static_cast<core::PoolingParam::Type>(i % 3), {3, 2}, {2, 1}, {1, 0}};
    param.convention = i / 3 % 2 == 0 ? param.kValid : param.kFull;
    param.channels_last = i >= 6;
    INFO("case ", i);
    Tensor x = spaced(random, {1, 4, 4, 5}), grad_x(x.shape);
    const Loss loss(random, core::pooling_shape(param, x.shape),
                    [&](const core::Output& y) { core::pooling_forward(param, x.in(), y); });
    core::pooling_backward(param, loss.grad.in(), x.in(), loss.out.in(), grad_x.out());
    CHECK(loss.error(x, grad_x) < kTolerance);
  }
}

TEST_CASE("the gradients of the activations") {
  Random random(21);
  for (int kind = core::Activation::kIdentity; kind <= core::Activation::kClip; ++kind) {
    INFO("kind ", kind);
    const core::Activation activation{static_cast<core::Activation::Kind>(kind), 0.125F, 0.5F};
    Tensor x = spaced(random, {51}), grad_x(x.shape);
    const Loss loss(random, x.shape, [&](const core::Output& y) {
      core::activation_forward(activation, x.in(), y);
    });
    core::activation_backward(activation, loss.grad.in(), x.in(), loss.out.in(), grad_x.out());
    CHECK(loss.error(x, grad_x) < kTolerance);
  }
}

TEST_CASE("the gradients of softmax and the norms") {
  Random random(22);
  for (const Shape& shape : {Shape{3, 19, 1}, Shape{2, 5, 9}}) {
    INFO("on ", core::to_string(shape));
    Tensor x = random.floats(shape, 2), gamma = random.floats({shape[1]}), beta = gamma;
    Tensor grad_x(shape), grad_gamma(gamma.shape), grad_beta(gamma.shape);
    const core::NormGradients grads{grad_x.out(), grad_gamma.out(), grad_beta.out()};
    const auto check_norm = [&](const Loss& loss) {
      CHECK(loss.error(x, grad_x) < kTolerance);
      CHECK(loss.error(gamma, grad_gamma) < kTolerance);
      CHECK(loss.error(beta, grad_beta) < kTolerance);
    };

    for (const bool log : {false, true}) {
      const core::SoftmaxParam param{1, 0.5, log};
      const Loss loss(random, shape, [&](const core::Output& y) {
        core::softmax_forward(param, x.in(), std::nullopt, y);
      });
      core::softmax_backward(param, loss.grad.in(), loss.out.in(), std::nullopt, grad_x.out());
      CHECK(loss.error(x, grad_x) < kTolerance);
    }

    const core::LrnParam local{3, 2, 0.75, 1};
    const Loss lrn(random, shape,
                   [&](const core::Output& y) { core::lrn_forward(local, x.in(), y); });
    core::lrn_backward(local, lrn.grad.in(), x.in(), grad_x.out());
    CHECK(lrn.error(x, grad_x) < kTolerance);

    const Loss layer(random, shape, [&](const core::Output& y) {
      core::layer_norm_forward({1, 0.1}, x.in(), gamma.in(), beta.in(), y);
    });
    core::layer_norm_backward({1, 0.1}, layer.grad.in(), x.in(), gamma.in(), grads);
    check_norm(layer);

    const core::BatchNormParam param{1, 0.1, false};
    Tensor mean(gamma.shape), variance(gamma.shape);
    const core::Moments moments{mean.in(), variance.in()};
    const Loss batch(random, shape, [&](const core::Output& y) {
      core::batch_moments(param, x.in(), mean.out(), variance.out());
      core::batch_norm_forward(param, x.in(), gamma.in(), beta.in(), moments, y);
    });
    core::batch_norm_backward(param, batch.grad.in(), x.in(), gamma.in(), moments, true, grads);
    check_norm(batch);
  }
}

TEST_CASE("the gradients of FullyConnected and Deconvolution") {
  Random random(23);
  const auto check_layer = [&](const auto& param, const Shape& weight_shape, auto shape_of,
                               auto forward, auto backward) {
    Tensor x = random.floats({2, 3, 2, 3}), weight = random.floats(weight_shape);
    Tensor bias = random.floats({4}), grad_x(x.shape), grad_weight(weight.shape), grad_bias({4});
    const Loss loss(random, shape_of(param, x.shape, weight.shape), [&](const core::Output& y) {
      forward(param, x.in(), weight.in(), bias.in(), y);
    });
    backward(param, loss.grad.in(), x.in(), weight.in(),
             {grad_x.out(), grad_weight.out(), grad_bias.out()});
    CHECK(loss.error(x, grad_x) < kTolerance);
    CHECK(loss.error(weight, grad_weight) < kTolerance);
    CHECK(loss.error(bias, grad_bias) < kTolerance);
  };
  check_layer(core::FullyConnectedParam(), {4, 18}, core::fully_connected_output_shape,
              core::fully_connected_forward, core::fully_connected_backward);
  check_layer(core::DeconvolutionParam{{{2, 1}, {}, {1, 0}}, {1, 0}, {}}, {3, 4, 3, 2},
              core::deconvolution_output_shape, core::deconvolution_forward,
              core::deconvolution_backward);
}

TEST_CASE("the gradients of recurrent networks") {
  Random random(24);
  for (const auto mode : {core::RnnParam::kTanh, core::RnnParam::kLstm, core::RnnParam::kGru}) {
    INFO("mode ", mode);
    const core::RnnParam param{mode, 2, 2, true};
    const core::RnnShapes shapes = core::rnn_shapes(param, {3, 2, 3});
    Tensor x = random.floats({3, 2, 3}), weights = random.floats(shapes.parameters, 0.5);
    Tensor state = random.floats(shapes.state), cell = random.floats(shapes.state);
    Tensor grad_x(x.shape), grad_weights(weights.shape), grad_state = state, grad_cell = cell;
    core::RnnInputs<core::Input> inputs{x.in(), weights.in(), state.in(), {}};
    core::RnnInputs<core::Output> grads{grad_x.out(), grad_weights.out(), grad_state.out(), {}};
    if (mode == core::RnnParam::kLstm) {
      inputs.cell = cell.in();
      grads.cell = grad_cell.out();
    }
    const Loss loss(random, shapes.out,
                    [&](const core::Output& y) { core::rnn_forward(param, inputs, {y, {}, {}}); });
    core::rnn_backward(param, {loss.grad.in(), {}, {}}, inputs, grads);
    CHECK(loss.error(x, grad_x) < kTolerance);
    CHECK(loss.error(weights, grad_weights) < kTolerance);
    CHECK(loss.error(state, grad_state) < kTolerance);
    if (grads.cell) CHECK(loss.error(cell, grad_cell) < kTolerance);
  }
}

TEST_SUITE_END();
