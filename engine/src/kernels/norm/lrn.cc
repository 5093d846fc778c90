#include "kernels/norm/lrn.h"

#include <algorithm>
#include <cmath>

#include "base/checks.h"
#include "base/parallel.h"
#include "kernels/eltwise/blocks.h"
#include "kernels/stage/stage.h"
#include "simd/loops.h"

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

// Replaces each norm with its power -beta.
void to_factors(const LrnParam& param, Index count, float* norms) {
  const auto power = static_cast<float>(-param.beta);
  if (param.beta == 0.75) {
    return simd::fill_wide(count, norms, [=](Index i) {
      const float root = std::sqrt(norms[i]);
      return 1 / (root * std::sqrt(root));
    });
  }
  if (!(param.knorm > 0 && param.alpha >= 0 && param.beta > 0))
    return apply_scalar(Binary::kPower, count, norms, power, false, norms);
  apply_unary(Unary::kLog, count, norms, norms);
  apply_scalar(Binary::kMultiply, count, norms, power, false, norms);
  apply_unary(Unary::kExp, count, norms, norms);
}

}  // namespace

// A tile has all the channels of a few pixels. Its squares lie between rows of zeros, so that each
// window's sum is a sum of shifted copies.
void lrn_along(const LrnParam& param, const AxisSplit& view, const float* in, float* out) {
  if (view.lines() * view.extent == 0) return;
  const Index most = std::min<Index>(view.inner, 32), across = ceil_div(view.inner, most);
  const Index half = std::min(param.size / 2, view.extent - 1);
  const auto weight = static_cast<float>(param.alpha / static_cast<double>(param.size));
  const auto base = static_cast<float>(param.knorm);
  for_each_block(
      view.outer * across, items_per_task(2 * most * view.extent), [&](Index first, Index count) {
        const Index size = view.extent * most;
        std::vector<float> scratch(static_cast<std::size_t>(3 * size + 2 * half * most));
        float *const x = scratch.data(), *const sums = x + size,
                     *const squares = sums + size + half * most;
        for (Index tile = first; tile < first + count; ++tile) {
          const Index left = tile % across * most, width = std::min(most, view.inner - left);
          const Index start = tile / across * view.extent * view.inner + left;
          if (across > 1) kernels::copy_rows(view.extent, width, in + start, view.inner, x, most);
          const float* const values = across > 1 ? x : in + start;
          apply_binary(Binary::kMultiply, size, values, values, squares);
          for (Index k = 1; k <= half; ++k) {
            simd::fill_wide(size, sums,
                            [=, sum = k == 1 ? squares : sums, gap = k * most](Index i) {
                              return sum[i] + (squares[i - gap] + squares[i + gap]);
                            });
          }
          simd::fill_wide(size, sums, [=, sum = half == 0 ? squares : sums](Index i) {
            return base + weight * sum[i];
          });
          to_factors(param, size, sums);
          apply_binary(Binary::kMultiply, size, values, sums, across > 1 ? sums : out + start);
          if (across > 1)
            kernels::copy_rows(view.extent, width, sums, most, out + start, view.inner);
        }
      });
}

void lrn_forward(const LrnParam& param, const Input& data, const Output& out) {
  const AxisSplit view = describe(param, data.shape());
  check_shape(kOp, "out", out.shape(), data.shape());
  check_disjoint(kOp, {{"out", out}}, {{"data", data}});
  lrn_along(param, view, data.data(), out.data());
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
      for (Index i = 0; i < view.extent; ++i) dx[i] = passed.data()[i] = window.norm(x, i);
      to_factors(param, view.extent, dx);
      for (Index i = 0; i < view.extent; ++i) {
        dx[i] *= dy[i];
        passed.data()[i] = dx[i] * x[i] / passed.data()[i];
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
