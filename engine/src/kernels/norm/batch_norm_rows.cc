#include "kernels/norm/batch_norm_rows.h"

#include <cmath>

#include "kernels/common/column_sums.h"
#include "kernels/stage/stage.h"

namespace mxnet::core::by_rows {
namespace {

using Pair = std::array<float, 2>;

// `passed(dy, x, channel)` backpropagates `dy` through the fused activation.
template <typename Passed>
void backward_through(Passed passed, const BatchNormParam& param, const Input& grad_out,
                      const Input& data, const Input& gamma, const Moments& moments, bool of_batch,
                      const NormGradients& grads) {
  const Index channels = gamma.size(), rows = data.size() / channels;
  const float *x = data.data(), *dy = grad_out.data(), *mean = moments.mean.data();
  const auto sums = column_sums<2>(rows, channels, [=](Index row, Index j) {
    const float value = x[row * channels + j], grad = passed(dy[row * channels + j], value, j);
    return Pair{grad, grad * (value - mean[j])};
  });
  std::vector<float> factors(static_cast<std::size_t>(3 * channels));
  float *const scale = factors.data(), *const offset = scale + channels,
               *const slope = offset + channels;
  for (Index j = 0; j < channels; ++j) {
    const float inverse = 1 / std::sqrt(moments.variance.data()[j] + static_cast<float>(param.eps));
    const double grad_beta = sums[0].data()[j], grad_gamma = inverse * sums[1].data()[j];
    grads.beta.data()[j] = static_cast<float>(grad_beta);
    grads.gamma.data()[j] = param.fix_gamma ? 0 : static_cast<float>(grad_gamma);
    scale[j] = inverse * (param.fix_gamma ? 1 : gamma.data()[j]);
    offset[j] = static_cast<float>(grad_beta / static_cast<double>(rows));
    slope[j] = static_cast<float>(grad_gamma * inverse / static_cast<double>(rows));
  }
  const auto write = [&](auto element) {
    for_each_block(rows, items_per_task(channels), [&](Index first, Index count) {
      simd::run_wide([=, dx = grads.data.data()] {
        for (Index at = first * channels; at < (first + count) * channels; at += channels) {
          INDEPENDENT_ITERATIONS for (Index j = 0; j < channels; ++j) {
            dx[at + j] = element(passed(dy[at + j], x[at + j], j), x[at + j], j);
          }
        }
      });
    });
  };
  if (!of_batch)
    return write([=](float grad, float /*value*/, Index j) { return scale[j] * grad; });
  write([=](float grad, float value, Index j) {
    return scale[j] * (grad - offset[j] - (value - mean[j]) * slope[j]);
  });
}

}  // namespace

// One-pass variance. Shifting by the mean of a few sampled rows avoids catastrophic cancellation.
void moments(const Input& data, const Output& mean, const Output& variance) {
  const Index channels = mean.size(), rows = data.size() / channels;
  const Index few = std::min<Index>(rows, 64), step = rows / few * channels;
  const float* x = data.data();
  float* const centre = mean.data();
  const auto [rough] = column_sums<1>(
      few, channels, [=](Index row, Index j) { return std::array{x[row * step + j]}; });
  for (Index j = 0; j < channels; ++j)
    centre[j] = static_cast<float>(rough.data()[j] / static_cast<double>(few));
  const auto sums = column_sums<2>(rows, channels, [=](Index row, Index j) {
    const float gap = x[row * channels + j] - centre[j];
    return Pair{gap, gap * gap};
  });
  for (Index j = 0; j < channels; ++j) {
    const double gap = sums[0].data()[j] / static_cast<double>(rows);
    const double spread = sums[1].data()[j] / static_cast<double>(rows) - gap * gap;
    centre[j] = static_cast<float>(centre[j] + gap);
    variance.data()[j] = static_cast<float>(std::max(spread, 0.0));
  }
}

void forward(const ChannelMap& map, const Activation& activation, const Input& data,
             const Output& out) {
  const auto channels = static_cast<Index>(map.mean.size());
  const micro::Bounds bounds = kernels::bounds_of(activation);
  for_each_block(data.size() / channels, items_per_task(channels), [&](Index first, Index count) {
    micro::kernels().map({count,
                          channels,
                          {data.data() + first * channels, channels, {}},
                          map.mean.data(),
                          map.scale.data(),
                          map.shift.data(),
                          bounds,
                          {out.data() + first * channels, channels, {}}});
  });
}

void backward(const BatchNormParam& param, const ChannelMap& map, const Activation& activation,
              const Input& grad_out, const Input& data, const Input& gamma, const Moments& moments,
              bool of_batch, const NormGradients& grads) {
  const auto through = [&](auto passed) {
    backward_through(passed, param, grad_out, data, gamma, moments, of_batch, grads);
  };
  const auto normed = [mean = map.mean.data(), scale = map.scale.data(), shift = map.shift.data()](
                          float x, Index j) { return (x - mean[j]) * scale[j] + shift[j]; };
  if (activation.kind == Activation::kIdentity)
    return through([](float dy, float /*x*/, Index /*j*/) { return dy; });
  if (activation.kind == Activation::kRelu) {
    return through([=](float dy, float x, Index j) {
      const float y = normed(x, j);
      return dy * (y > 0 ? 1.0F : y <= 0 ? 0.0F : y);
    });
  }
  through([=, low = activation.alpha, high = activation.beta](float dy, float x, Index j) {
    const float y = normed(x, j);
    return y > high || y < low ? 0.0F : dy;
  });
}

}  // namespace mxnet::core::by_rows
