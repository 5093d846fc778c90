#include "mxnet_core/activation.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/checks.h"
#include "base/parallel.h"
#include "kernels/common/microkernels.h"
#include "kernels/eltwise/blocks.h"
#include "simd/loops.h"
#include "vendor/mkl.h"

namespace mxnet::core {
namespace {

constexpr const char* kOp = "Activation";

constexpr float kSeluAlpha = 1.6732632423543772F;
constexpr float kSeluScale = 1.0507009873554805F;
constexpr float kRootHalf = 0.70710678118654752F;
constexpr float kOneOverRootTwoPi = 0.39894228040143268F;

using Scratch = std::array<float, kBlock>;

// out = function(factor * x)
void of_multiple(Unary function, float factor, Index n, const float* x, float* out) {
  simd::fill(n, out, [=](Index i) { return factor * x[i]; });
  vendor::vector_math(function, n, out, out);
}

void backward_block(const Activation& activation, Index n, const float* dy, const float* x,
                    const float* y, float* dx) {
  if (n <= 0) return;
  const float alpha = activation.alpha;
  const float beta = activation.beta;
  const auto slope = [=](auto at) { simd::fill(n, dx, [=](Index i) { return dy[i] * at(i); }); };
  Scratch scratch;
  float* t = scratch.data();
  switch (activation.kind) {
    case Activation::kIdentity:
      return slope([](Index /*i*/) { return 1.0F; });
    case Activation::kRelu:
      return slope([=](Index i) { return y[i] > 0 ? 1.0F : y[i]; });
    case Activation::kSigmoid:
      return slope([=](Index i) { return y[i] * (1 - y[i]); });
    case Activation::kTanh:
      return slope([=](Index i) { return 1 - y[i] * y[i]; });
    case Activation::kSoftrelu:
      of_multiple(Unary::kExpm1, -1, n, y, t);
      return slope([=](Index i) { return -t[i]; });
    case Activation::kSoftsign:
      return slope([=](Index i) { return 1 / ((1 + std::abs(x[i])) * (1 + std::abs(x[i]))); });
    case Activation::kLeaky:
      return slope([=](Index i) { return x[i] > 0 ? 1.0F : alpha; });
    case Activation::kElu:
      return slope([=](Index i) { return x[i] > 0 ? 1.0F : y[i] + alpha; });
    case Activation::kSelu:
      // The exact derivative. Below zero, MXNet uses scale * (y + alpha) instead.
      return slope([=](Index i) { return x[i] > 0 ? kSeluScale : y[i] + kSeluScale * kSeluAlpha; });
    case Activation::kGelu: {
      Scratch bell;
      simd::fill(n, bell.data(), [=](Index i) { return -0.5F * x[i] * x[i]; });
      micro::kernels().exponentials(bell.data(), n, bell.data());
      of_multiple(Unary::kErf, kRootHalf, n, x, t);
      return slope([=, e = bell.data()](Index i) {
        return 0.5F * (1 + t[i]) + kOneOverRootTwoPi * x[i] * e[i];
      });
    }
    case Activation::kClip:
      return simd::fill(n, dx, [=](Index i) { return x[i] > beta || x[i] < alpha ? 0.0F : dy[i]; });
  }
  refuse(kOp, "unknown kind " + std::to_string(activation.kind));
}

}  // namespace

void activate(const Activation& activation, Index n, const float* x, float* y) {
  if (n <= 0) return;
  const float alpha = activation.alpha;
  const float beta = activation.beta;
  const auto map = [=](auto element) { simd::fill_wide(n, y, element); };
  switch (activation.kind) {
    case Activation::kIdentity:
      if (x != y) std::copy_n(x, n, y);
      return;
    case Activation::kRelu:
      return map([=](Index i) { return x[i] <= 0 ? 0.0F : x[i]; });
    case Activation::kSigmoid:
      return micro::kernels().sigmoid(x, n, y);
    case Activation::kTanh:
      return micro::kernels().tanh(x, n, y);
    case Activation::kSoftrelu:
      return micro::kernels().softplus(x, n, y);
    case Activation::kSoftsign:
      return map([=](Index i) { return x[i] / (1 + std::abs(x[i])); });
    case Activation::kLeaky:
      return map([=](Index i) { return x[i] > 0 ? x[i] : alpha * x[i]; });
    case Activation::kElu:
      return micro::kernels().elu(x, n, 1, alpha, y);
    case Activation::kSelu:
      return micro::kernels().elu(x, n, kSeluScale, kSeluScale * kSeluAlpha, y);
    case Activation::kGelu:
      return micro::kernels().gelu(x, n, y);
    case Activation::kClip:
      return map([=](Index i) { return x[i] > beta ? beta : x[i] < alpha ? alpha : x[i]; });
  }
  refuse(kOp, "unknown kind " + std::to_string(activation.kind));
}

void activation_forward(const Activation& activation, const Input& data, const Output& out) {
  check_same_elements(kOp, {"out", out}, {{"data", data}});
  for_each_block(data.size(), kBlock, [&](Index first, Index count) {
    activate(activation, count, data.data() + first, out.data() + first);
  });
}

void activation_backward(const Activation& activation, const Input& grad_out, const Input& data,
                         const Input& out, const Output& grad_data) {
  check_same_elements(kOp, {"grad_data", grad_data},
                      {{"data", data}, {"grad_out", grad_out}, {"out", out}});
  for_each_block(data.size(), kBlock, [&](Index first, Index count) {
    backward_block(activation, count, grad_out.data() + first, data.data() + first,
                   out.data() + first, grad_data.data() + first);
  });
}

}  // namespace mxnet::core
