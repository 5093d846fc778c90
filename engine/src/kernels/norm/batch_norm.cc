#include <algorithm>
#include <cmath>

#include "base/checks.h"
#include "base/parallel.h"
#include "kernels/common/microkernels.h"
#include "kernels/eltwise/blocks.h"
#include "kernels/norm/batch_norm_rows.h"
#include "simd/loops.h"

namespace mxnet::core {
namespace {

constexpr const char* kOp = "BatchNorm";

// The sum of `term(offset)` over one channel.
template <typename Term>
double sum_channel(const AxisSplit& view, Index channel, Term term) {
  double total = 0;
  for (Index i = 0; i < view.outer; ++i) {
    const Index start = (i * view.extent + channel) * view.inner;
    total += simd::sum(view.inner, [=](Index j) { return term(start + j); });
  }
  return total;
}

void for_each_channel(const AxisSplit& view, const std::function<void(Index)>& body) {
  for_each_block(view.extent, items_per_task(view.lines()), [&](Index first, Index count) {
    for (Index channel = first; channel < first + count; ++channel) body(channel);
  });
}

bool is_by_rows(const AxisSplit& view) { return view.inner == 1 && view.outer * view.extent != 0; }

void check_per_channel(const AxisSplit& view, std::initializer_list<Argument> arguments) {
  for (const Argument& one : arguments) check_shape(kOp, one.name, *one.shape, {view.extent});
}

float inverse_deviation(const BatchNormParam& param, float variance) {
  return 1 / std::sqrt(variance + static_cast<float>(param.eps));
}

// Maps `count` pixels of `block` channels. `mean`, `scale` and `shift` have `block` values each.
void map_run(const float* mean, const float* scale, const float* shift, Index block, Index count,
             const float* in, float* out) {
  if (block == 1) {
    const float m = *mean, a = *scale, b = *shift;
    return simd::fill(count, out, [=](Index i) { return (in[i] - m) * a + b; });
  }
  micro::kernels().map(
      {count, block, {in, block, {}}, mean, scale, shift, micro::kUnbounded, {out, block, {}}});
}

}  // namespace

ChannelMap batch_norm_map(const BatchNormParam& param, const Input& gamma, const Input& beta,
                          const Moments& moments) {
  const Index channels = beta.size();
  ChannelMap map{{moments.mean.data(), moments.mean.data() + channels},
                 std::vector<float>(static_cast<std::size_t>(channels), 1),
                 {beta.data(), beta.data() + channels}};
  float* scale = map.scale.data();
  if (!param.fix_gamma) std::copy_n(gamma.data(), channels, scale);
  const float* variance = moments.variance.data();
  simd::fill(channels, scale,
             [=](Index i) { return scale[i] * inverse_deviation(param, variance[i]); });
  return map;
}

void LayerParameters::combine(float* weights, float* whole_bias) const {
  const Index filters = weight.shape()[0], width = weight.size() / filters;
  bias ? std::copy_n(bias->data(), filters, whole_bias) : std::fill_n(whole_bias, filters, 0.0F);
  if (norm == nullptr) return;
  const ChannelMap map = batch_norm_map(*norm, of_norm[0], of_norm[1], {of_norm[2], of_norm[3]});
  for_each_block(filters, items_per_task(width), [&](Index first, Index count) {
    for (Index filter = first; filter < first + count; ++filter) {
      const float* row = weight.data() + filter * width;
      const float factor = map.scale.data()[filter];
      simd::fill(width, weights + filter * width, [=](Index i) { return row[i] * factor; });
      whole_bias[filter] =
          (whole_bias[filter] - map.mean.data()[filter]) * factor + map.shift.data()[filter];
    }
  });
}

void map_channels(const ChannelMap& map, const Activation& activation, const AxisSplit& view,
                  Index block, const float* in, float* out) {
  const Index planes = view.extent / block;
  const Index size = view.outer * planes * view.inner;
  for_each_block(size, 1 + kBlock / block, [&](Index first, Index count) {
    for (Index at = first, run = 0; at < first + count; at += run) {
      run = std::min(view.inner - at % view.inner, first + count - at);
      const Index channel = at / view.inner % planes * block;
      map_run(map.mean.data() + channel, map.scale.data() + channel, map.shift.data() + channel,
              block, run, in + at * block, out + at * block);
    }
    activate(activation, count * block, out + first * block, out + first * block);
  });
}

void batch_moments(const BatchNormParam& param, const Input& data, const Output& mean,
                   const Output& variance) {
  const AxisSplit view = split_at_axis(kOp, param.axis, data.shape());
  check_per_channel(view, {{"mean", mean}, {"variance", variance}});
  check_disjoint(kOp, {{"mean", mean}, {"variance", variance}}, {{"data", data}});
  if (is_by_rows(view)) return by_rows::moments(data, mean, variance);
  const float* x = data.data();
  const auto count = static_cast<double>(view.lines());
  for_each_channel(view, [&](Index channel) {
    const auto centre =
        static_cast<float>(sum_channel(view, channel, [=](Index i) { return x[i]; }) / count);
    const auto square = [=](Index i) { return (x[i] - centre) * (x[i] - centre); };
    mean.data()[channel] = centre;
    variance.data()[channel] = static_cast<float>(sum_channel(view, channel, square) / count);
  });
}

void batch_norm_forward(const BatchNormParam& param, const Input& data, const Input& gamma,
                        const Input& beta, const Moments& moments, const Output& out) {
  const AxisSplit view = split_at_axis(kOp, param.axis, data.shape());
  check_per_channel(
      view,
      {{"gamma", gamma}, {"beta", beta}, {"mean", moments.mean}, {"variance", moments.variance}});
  check_same_elements(kOp, {"out", out}, {{"data", data}});
  if (out.size() == 0) return;
  const ChannelMap map = batch_norm_map(param, gamma, beta, moments);
  is_by_rows(view) ? by_rows::forward(map, {}, data, out)
                   : map_channels(map, {}, view, 1, data.data(), out.data());
}

void batch_norm_backward(const BatchNormParam& param, const Input& grad_out, const Input& data,
                         const Input& gamma, const Moments& moments, bool of_batch,
                         const NormGradients& grads) {
  const AxisSplit view = split_at_axis(kOp, param.axis, data.shape());
  check_norm_backward(kOp, view.extent, grad_out, data, gamma, grads);
  check_per_channel(view, {{"mean", moments.mean}, {"variance", moments.variance}});
  if (is_by_rows(view))
    return by_rows::backward(param, {}, {}, grad_out, data, gamma, moments, of_batch, grads);
  const float* x = data.data();
  const float* dy = grad_out.data();
  const auto count = static_cast<double>(view.lines());
  for_each_channel(view, [&](Index channel) {
    const float mean = moments.mean.data()[channel];
    const float inverse = inverse_deviation(param, moments.variance.data()[channel]);
    const double grad_beta = sum_channel(view, channel, [=](Index i) { return dy[i]; });
    const double grad_gamma =
        inverse * sum_channel(view, channel, [=](Index i) { return dy[i] * (x[i] - mean); });
    grads.beta.data()[channel] = static_cast<float>(grad_beta);
    grads.gamma.data()[channel] = param.fix_gamma ? 0 : static_cast<float>(grad_gamma);

    const float scale = inverse * (param.fix_gamma ? 1 : gamma.data()[channel]);
    const auto offset = static_cast<float>(grad_beta / count);
    const auto slope = static_cast<float>(grad_gamma * inverse / count);
    float* dx = grads.data.data();
    for (Index i = 0; i < view.outer; ++i) {
      const Index start = (i * view.extent + channel) * view.inner;
      for (Index j = start; j < start + view.inner; ++j) {
        dx[j] = scale * (of_batch ? dy[j] - offset - (x[j] - mean) * slope : dy[j]);
      }
    }
  });
}

}  // namespace mxnet::core
