#include <algorithm>
#include <cmath>

#include "base/checks.h"
#include "base/parallel.h"
#include "kernels/common/strided.h"
#include "mxnet_core/normalization.h"

namespace mxnet::core {
namespace {

constexpr const char* kOp = "LRN";

// LRN's window along the channel axis.
class ChannelWindow {
 public:
  ChannelWindow(const LrnParam& param, Index channels)
      : param_(param),
        channels_(channels),
        weight_(param.alpha / static_cast<double>(param.size)) {}

  template <typename Term>
  double sum(Index channel, const Term& term) const {
    const Index last = std::min(channels_ - 1, channel + param_.size / 2);
    double total = 0;
    for (Index i = std::max<Index>(0, channel - param_.size / 2); i <= last; ++i) total += term(i);
    return weight_ * total;
  }

  float norm(const float* x, Index channel) const {
    return static_cast<float>(param_.knorm + sum(channel, [=](Index i) { return x[i] * x[i]; }));
  }

  float factor(float norm) const { return std::pow(norm, static_cast<float>(-param_.beta)); }

 private:
  LrnParam param_;
  Index channels_;
  double weight_;
};

AxisSplit describe(const LrnParam& param, const Shape& data) {
  if (param.size < 1 || param.size % 2 == 0) {
    refuse(kOp, "nsize is " + std::to_string(param.size) + ", expected an odd number");
  }
  return split_at_axis(kOp, 1, data);
}

}  // namespace

void lrn_forward(const LrnParam& param, const Input& data, const Output& out) {
  const AxisSplit view = describe(param, data.shape());
  check_shape(kOp, "out", out.shape(), data.shape());
  check_disjoint(kOp, {{"out", out}}, {{"data", data}});
  const ChannelWindow window(param, view.extent);
  for_each_block(view.lines(), items_per_task(16 * view.extent), [&](Index first, Index count) {
    Lines in(view), result(view);
    for (Index line = first; line < first + count; ++line) {
      const float* x = in.read(data.data(), line);
      float* y = result.target(out.data(), line);
      for (Index i = 0; i < view.extent; ++i) y[i] = x[i] * window.factor(window.norm(x, i));
      result.store(out.data(), line);
    }
  });
}

void lrn_backward(const LrnParam& param, const Input& grad_out, const Input& data,
                  const Output& grad_data) {
  const AxisSplit view = describe(param, data.shape());
  check_shape(kOp, "grad_out", grad_out.shape(), data.shape());
  check_shape(kOp, "grad_data", grad_data.shape(), data.shape());
  check_disjoint(kOp, {{"grad_data", grad_data}}, {{"grad_out", grad_out}, {"data", data}});
  const ChannelWindow window(param, view.extent);
  for_each_block(view.lines(), items_per_task(16 * view.extent), [&](Index first, Index count) {
    Lines in(view), grad(view), result(view);
    // The gradient that each output sends back through its denominator.
    std::vector<float> passed(static_cast<std::size_t>(view.extent));
    for (Index line = first; line < first + count; ++line) {
      const float* x = in.read(data.data(), line);
      const float* dy = grad.read(grad_out.data(), line);
      float* dx = result.target(grad_data.data(), line);
      for (Index i = 0; i < view.extent; ++i) {
        const float norm = window.norm(x, i);
        dx[i] = dy[i] * window.factor(norm);
        passed.data()[i] = dx[i] * x[i] / norm;
      }
      for (Index i = 0; i < view.extent; ++i) {
        const double through_norms = window.sum(i, [&](Index j) { return passed.data()[j]; });
        dx[i] -= static_cast<float>(2 * param.beta * x[i] * through_norms);
      }
      result.store(grad_data.data(), line);
    }
  });
}

}  // namespace mxnet::core
