#include <algorithm>

#include "base/checks.h"
#include "base/parallel.h"
#include "kernels/common/strided.h"
#include "kernels/norm/spread.h"
#include "mxnet_core/normalization.h"
#include "simd/loops.h"

namespace mxnet::core {
namespace {

constexpr const char* kOp = "LayerNorm";

// Also adds this row's terms to the sums for gamma and beta.
void backward_row(const float* dy, const float* x, const float* gamma, Index n, double eps,
                  float* dx, double* grad_gamma, double* grad_beta) {
  const MeanDeviation spread = mean_deviation(x, n, eps);
  simd::run([=] {
    const float inverse = 1 / spread.deviation;
    const auto normal = [=](Index i) { return (x[i] - spread.mean) * inverse; };
    const auto average = [=](auto term) {
      return static_cast<float>(simd::sum(n, term) / static_cast<double>(n));
    };
    const float offset = average([=](Index i) { return dy[i] * gamma[i]; });
    const float slope = average([=](Index i) { return dy[i] * gamma[i] * normal(i); });
    for (Index i = 0; i < n; ++i) dx[i] = (dy[i] * gamma[i] - offset - normal(i) * slope) * inverse;
    for (Index i = 0; i < n; ++i) {
      grad_gamma[i] += dy[i] * normal(i);
      grad_beta[i] += dy[i];
    }
  });
}

}  // namespace

void layer_norm_forward(const LayerNormParam& param, const Input& data, const Input& gamma,
                        const Input& beta, const Output& out, const std::optional<Output>& mean,
                        const std::optional<Output>& deviation) {
  const AxisSplit view = split_at_axis(kOp, param.axis, data.shape());
  Shape reduced = data.shape();
  reduced[axis_index(kOp, param.axis, reduced)] = 1;
  check_shape(kOp, "gamma", gamma.shape(), {view.extent});
  check_shape(kOp, "beta", beta.shape(), {view.extent});
  if (mean) check_shape(kOp, "mean", mean->shape(), reduced);
  if (deviation) check_shape(kOp, "deviation", deviation->shape(), reduced);
  check_same_elements(kOp, {"out", out}, {{"data", data}});
  check_disjoint(kOp, {{"out", out}, {"mean", mean}, {"deviation", deviation}},
                 {{"gamma", gamma}, {"beta", beta}});
  for_each_block(view.lines(), items_per_task(2 * view.extent), [&](Index first, Index count) {
    Lines in(view), result(view);
    for (Index line = first; line < first + count; ++line) {
      const float* x = in.read(data.data(), line);
      const MeanDeviation spread = mean_deviation(x, view.extent, param.eps);
      const float inverse = 1 / spread.deviation, *a = gamma.data(), *b = beta.data();
      simd::fill(view.extent, result.target(out.data(), line),
                 [=](Index i) { return (x[i] - spread.mean) * inverse * a[i] + b[i]; });
      if (mean) mean->data()[line] = spread.mean;
      if (deviation) deviation->data()[line] = spread.deviation;
      result.store(out.data(), line);
    }
  });
}

void layer_norm_backward(const LayerNormParam& param, const Input& grad_out, const Input& data,
                         const Input& gamma, const NormGradients& grads) {
  const AxisSplit view = split_at_axis(kOp, param.axis, data.shape());
  const Index n = view.extent;
  check_norm_backward(kOp, n, grad_out, data, gamma, grads);
  // Each task has its own partial sums. A fixed split gives the same result on any thread count.
  constexpr Index kTasks = 32;
  const Index block = std::max(items_per_task(4 * n), (view.lines() + kTasks - 1) / kTasks);
  const Index tasks = (view.lines() + block - 1) / block;
  std::vector<double> sums(static_cast<std::size_t>(tasks * 2 * n));
  for_each_block(view.lines(), block, [&](Index first, Index count) {
    Lines dy(view), x(view), dx(view);
    double* own = sums.data() + first / block * 2 * n;
    for (Index line = first; line < first + count; ++line) {
      backward_row(dy.read(grad_out.data(), line), x.read(data.data(), line), gamma.data(), n,
                   param.eps, dx.target(grads.data.data(), line), own, own + n);
      dx.store(grads.data.data(), line);
    }
  });
  for (Index i = 0; i < 2 * n; ++i) {
    double total = 0;
    for (Index task = 0; task < tasks; ++task) total += sums.data()[task * 2 * n + i];
    (i < n ? grads.gamma : grads.beta).data()[i % n] = static_cast<float>(total);
  }
}

}  // namespace mxnet::core
