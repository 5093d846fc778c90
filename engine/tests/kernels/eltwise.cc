#include <mxnet_core/activation.h>
#include <mxnet_core/dropout.h>
#include <mxnet_core/unary.h>

#include <array>

#include "kernels/tensors.h"

namespace {

using core::Activation;

struct Definition {
  Activation activation;
  double (*function)(double);
};

constexpr std::array<Definition, 9> kDefinitions = {{
    {{Activation::kRelu}, [](double x) { return std::max(x, 0.0); }},
    {{Activation::kSigmoid}, [](double x) { return 1 / (1 + std::exp(-x)); }},
    {{Activation::kTanh}, [](double x) { return std::tanh(x); }},
    {{Activation::kSoftrelu}, [](double x) { return x > 40 ? x : std::log1p(std::exp(x)); }},
    {{Activation::kLeaky, 0.25F}, [](double x) { return x < 0 ? x / 4 : x; }},
    {{Activation::kElu, 0.5F}, [](double x) { return x < 0 ? std::expm1(x) / 2 : x; }},
    {{Activation::kSelu},
     [](double x) {
       return 1.0507009873554805 * (x < 0 ? 1.6732632423543772 * std::expm1(x) : x);
     }},
    {{Activation::kGelu}, [](double x) { return x * std::erfc(-x / std::sqrt(2.0)) / 2; }},
    {{Activation::kClip, -1, 2}, [](double x) { return std::clamp(x, -1.0, 2.0); }},
}};

// Word `index` of Philox4x32-10, one number at a time as its authors define it.
std::uint32_t philox(std::uint64_t seed, std::uint32_t index) {
  std::array<std::uint32_t, 4> x = {index / 4, 0, 0, 0};
  auto key0 = static_cast<std::uint32_t>(seed), key1 = static_cast<std::uint32_t>(seed >> 32U);
  for (int round = 0; round < 10; ++round, key0 += 0x9E3779B9U, key1 += 0xBB67AE85U) {
    const std::uint64_t a = std::uint64_t{0xD2511F53} * x[0], b = std::uint64_t{0xCD9E8D57} * x[2];
    x = {static_cast<std::uint32_t>(b >> 32U) ^ x[1] ^ key0, static_cast<std::uint32_t>(b),
         static_cast<std::uint32_t>(a >> 32U) ^ x[3] ^ key1, static_cast<std::uint32_t>(a)};
  }
  return x[index % 4];
}

}  // namespace

TEST_SUITE_BEGIN("kernels");

TEST_CASE("activations, with a partial last vector") {
  Random random(9);
  for (const Definition& definition : kDefinitions) {
    for (const Index size : {7, 33, 5003}) {
      INFO("kind ", static_cast<int>(definition.activation.kind), " on ", size, " elements");
      const Tensor x = random.floats({size}, 6);
      Reference expected(x.values.size());
      std::transform(x.values.begin(), x.values.end(), expected.begin(), definition.function);
      Tensor y(x.shape);
      core::activation_forward(definition.activation, x.in(), y.out());
      CHECK(error_of(y.in(), expected) < 1e-6);
    }
  }
}

TEST_CASE("our own transcendental functions have a small relative error at every size") {
  std::vector<float> x{0, INFINITY, -INFINITY, NAN};
  for (int i = -1200; i < 1270; ++i) {
    x.push_back(std::exp2(static_cast<float>(i) / 10));
    x.push_back(-x.back());
  }
  const Shape shape{static_cast<Index>(x.size())};
  std::vector<float> y(x.size());
  const auto compare = [&](double (*function)(double)) {
    for (std::size_t i = 0; i < x.size(); ++i) {
      const double exact = function(x[i]);
      const bool same = std::isnan(exact) ? std::isnan(y[i]) : y[i] == exact;
      // Subnormal results are flushed to zero.
      if (!same && !(std::fabs(y[i] - exact) <= 4e-7 * std::fabs(exact) + 2e-38))
        FAIL(x[i], " gives ", y[i], ", expected ", exact);
    }
  };
  for (const Definition& definition : kDefinitions) {
    const Activation::Kind kind = definition.activation.kind;
    if (kind == Activation::kGelu) continue;
    INFO("kind ", static_cast<int>(kind));
    core::activation_forward(definition.activation, {x.data(), shape}, {y.data(), shape});
    compare(definition.function);
  }
  core::unary_forward(core::Unary::kArcsinh, {x.data(), shape}, {y.data(), shape});
  compare([](double value) { return std::asinh(value); });
  core::unary_forward(core::Unary::kArccosh, {x.data(), shape}, {y.data(), shape});
  compare([](double value) { return std::acosh(value); });
}

TEST_CASE("dropout's mask is Philox's stream") {
  constexpr std::uint64_t kSeed = 0x0123456789ABCDEF;
  const Tensor x = Random(10).floats({40001});
  Reference expected;
  for (std::uint32_t i = 0; i < x.values.size(); ++i)
    expected.push_back(philox(kSeed, i) >> 31U != 0 ? 2 * x[i] : 0);
  Tensor y(x.shape);
  core::dropout_forward({0.5, {}}, kSeed, x.in(), y.out());
  CHECK(error_of(y.in(), expected) == 0);
}

TEST_SUITE_END();
