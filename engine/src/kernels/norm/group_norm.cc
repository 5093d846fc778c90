#include "kernels/norm/group_norm.h"

#include <numeric>

#include "base/parallel.h"
#include "kernels/norm/batch_norm_rows.h"
#include "kernels/norm/spread.h"
#include "simd/loops.h"

namespace mxnet::core {

void group_norm(double eps, const Input& data, const Input& gamma, const Input& beta,
                const Output& out) {
  const Index groups = gamma.size(), lines = data.shape()[0] * groups, n = data.size() / lines;
  for_each_block(lines, items_per_task(2 * n), [&](Index first, Index count) {
    for (Index line = first; line < first + count; ++line) {
      const float* x = data.data() + line * n;
      const MeanDeviation spread = mean_deviation(x, n, eps);
      const float scale = gamma.data()[line % groups] / spread.deviation;
      const float shift = beta.data()[line % groups];
      simd::fill(n, out.data() + line * n,
                 [=](Index i) { return (x[i] - spread.mean) * scale + shift; });
    }
  });
}

// Each sample is a BatchNorm of its pixels, with the moments of a group's channels pooled.
void group_norm_channels_last(double eps, const Input& data, const Input& gamma, const Input& beta,
                              const Output& out) {
  const Index channels = data.shape().back(), size = data.size() / data.shape()[0];
  const Index each = channels / gamma.size();
  const Shape matrix{size / channels, channels};
  const std::vector<float> zeros(static_cast<std::size_t>(channels));
  const auto normalise = [&](Index first) {
    ChannelMap map{zeros, zeros, zeros};
    const Input sample(data.data() + first, matrix);
    by_rows::moments(sample, {map.mean.data(), {channels}}, {map.scale.data(), {channels}});
    for (Index group = 0; group < gamma.size(); ++group) {
      float *const means = map.mean.data() + group * each, *const scales =
                                                               map.scale.data() + group * each;
      const double mean = std::accumulate(means, means + each, 0.0) / static_cast<double>(each);
      double variance = 0;
      for (Index i = 0; i < each; ++i)
        variance += (scales[i] + (means[i] - mean) * (means[i] - mean)) / static_cast<double>(each);
      std::fill_n(means, each, static_cast<float>(mean));
      std::fill_n(scales, each,
                  static_cast<float>(gamma.data()[group] / std::sqrt(variance + eps)));
      std::fill_n(map.shift.data() + group * each, each, beta.data()[group]);
    }
    by_rows::forward(map, {}, sample, {out.data() + first, matrix});
  };
  // A layer gives each thread whole samples if it can, so those are in that thread's cache.
  const Index samples = data.shape()[0];
  const Index each_task = samples % threading::max_threads() == 0 ? items_per_task(size) : samples;
  for_each_block(samples, each_task, [&](Index first, Index count) {
    for (Index sample = first; sample < first + count; ++sample) normalise(sample * size);
  });
}

}  // namespace mxnet::core
