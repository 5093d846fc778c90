#include <mxnet_core/normalization.h>
#include <mxnet_core/softmax.h>

#include "kernels/tensors.h"

namespace {

// A tensor (outer, along, inner), which is normalised along its middle axis.
Shape any_shape(Random& random) {
  const Index outer = random.between(1, 5), along = random.between(2, 70);
  return {outer, along, random.coin() ? 1 : random.between(2, 40)};
}

// The indices of the elements that differ from element `at` only along the middle axis.
std::vector<Index> row_through(const Shape& shape, Index at) {
  std::vector<Index> row;
  row.reserve(static_cast<std::size_t>(shape[1]));
  const Index first = at / (shape[1] * shape[2]) * shape[1] * shape[2] + at % shape[2];
  for (Index i = 0; i < shape[1]; ++i) row.push_back(first + i * shape[2]);
  return row;
}

double standardised(const Tensor& x, Index at, const std::vector<Index>& group, double eps) {
  const auto count = static_cast<double>(group.size());
  double mean = 0, variance = 0;
  for (const Index i : group) mean += x[i] / count;
  for (const Index i : group) variance += (x[i] - mean) * (x[i] - mean) / count;
  return (x[at] - mean) / std::sqrt(variance + eps);
}

}  // namespace

TEST_SUITE_BEGIN("kernels");

TEST_CASE("softmax and log_softmax") {
  Random random(7);
  for (int i = 0; i < 30; ++i) {
    const Tensor x = random.floats(any_shape(random), i % 3 == 0 ? 100 : 3);
    const core::SoftmaxParam param{1, random.coin() ? 1 : 0.5, random.coin()};
    INFO("case ", i, " on ", core::to_string(x.shape));
    Reference expected;
    for (Index at = 0; at < x.in().size(); ++at) {
      double sum = 0;
      for (const Index other : row_through(x.shape, at))
        sum += std::exp((x[other] - x[at]) / param.temperature);
      expected.push_back(param.log ? -std::log(sum) : 1 / sum);
    }
    Tensor y(x.shape);
    core::softmax_forward(param, x.in(), std::nullopt, y.out());
    CHECK(error_of(y.in(), expected) < 1e-5);
  }
}

TEST_CASE("LayerNorm, and BatchNorm on the batch's own moments") {
  Random random(8);
  for (int i = 0; i < 20; ++i) {
    const Shape shape = any_shape(random);
    INFO("case ", i, " on ", core::to_string(shape));
    const Tensor x = random.floats(shape);
    const Tensor gamma = random.floats({shape[1]}), beta = random.floats({shape[1]});
    const auto channel_of = [&](Index at) { return at / shape[2] % shape[1]; };
    std::vector<std::vector<Index>> channels(gamma.values.size());
    for (Index at = 0; at < x.in().size(); ++at) channels.data()[channel_of(at)].push_back(at);
    Reference by_row, by_channel;
    for (Index at = 0; at < x.in().size(); ++at) {
      const Index c = channel_of(at);
      by_row.push_back(standardised(x, at, row_through(shape, at), 1e-3) * gamma[c] + beta[c]);
      by_channel.push_back(standardised(x, at, channels.data()[c], 1e-3) * gamma[c] + beta[c]);
    }

    Tensor y(shape), z(shape), mean(gamma.shape), variance(gamma.shape);
    core::layer_norm_forward({1, 1e-3}, x.in(), gamma.in(), beta.in(), y.out());
    CHECK(error_of(y.in(), by_row) < 1e-5);
    const core::BatchNormParam param{1, 1e-3, false};
    core::batch_moments(param, x.in(), mean.out(), variance.out());
    core::batch_norm_forward(param, x.in(), gamma.in(), beta.in(), {mean.in(), variance.in()},
                             z.out());
    CHECK(error_of(z.in(), by_channel) < 1e-5);
  }
}

TEST_CASE("LRN") {
  Random random(9);
  for (int i = 0; i < 10; ++i) {
    const Tensor x = random.floats(any_shape(random), 3);
    const core::LrnParam param{2 * random.between(0, 3) + 1, 0.5, random.coin() ? 0.75 : 1, 2};
    INFO("case ", i, " on ", core::to_string(x.shape));
    Reference expected;
    for (Index at = 0; at < x.in().size(); ++at) {
      double squares = 0;
      for (const Index other : row_through(x.shape, at)) {
        if (std::abs(other - at) / x.shape[2] <= param.size / 2) squares += x[other] * x[other];
      }
      const double mean = squares / static_cast<double>(param.size);
      expected.push_back(x[at] * std::pow(param.knorm + param.alpha * mean, -param.beta));
    }
    Tensor y(x.shape);
    core::lrn_forward(param, x.in(), y.out());
    CHECK(error_of(y.in(), expected) < 1e-5);
  }
}

TEST_SUITE_END();
