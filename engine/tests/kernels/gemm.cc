#include <mxnet_core/dot.h>
#include <mxnet_core/fully_connected.h>

#include "kernels/tensors.h"

namespace {

struct Sizes {
  Index m, n, k;
};

Reference product(const core::DotParam& param, Index batches, Sizes sizes, const Tensor& a,
                  const Tensor& b) {
  const auto [m, n, k] = sizes;
  Reference c(count_of({batches, m, n}));
  for (Index at = 0; at < batches * m * n; ++at) {
    const Index batch = at / (m * n), i = at / n % m, j = at % n;
    for (Index t = 0; t < k; ++t) {
      c.data()[at] += a[batch * m * k + (param.transpose_a ? t * m + i : i * k + t)] *
                      b[batch * n * k + (param.transpose_b ? j * k + t : t * n + j)];
    }
  }
  return c;
}

void check_product(Random& random, Index batches, Sizes sizes) {
  const core::DotParam param{random.coin(), random.coin(), true};
  const Index m = sizes.m, n = sizes.n, k = sizes.k;
  const Tensor a = random.floats(param.transpose_a ? Shape{batches, k, m} : Shape{batches, m, k});
  const Tensor b = random.floats(param.transpose_b ? Shape{batches, n, k} : Shape{batches, k, n});
  INFO(core::to_string(a.shape), " times ", core::to_string(b.shape));
  Tensor c({batches, m, n});
  core::dot_forward(param, a.in(), b.in(), c.out());
  CHECK(error_of(c.in(), product(param, batches, sizes, a, b)) < 1e-5);
}

}  // namespace

TEST_SUITE_BEGIN("kernels");

TEST_CASE("matrix products of any size, with either factor transposed") {
  Random random(1);
  for (int i = 0; i < 60; ++i) {
    const Index batches = random.between(1, 3);
    check_product(random, batches,
                  {random.between(1, 40), random.between(1, 90), random.between(1, 70)});
  }
  // Several blocks of terms, terms split between threads, and many panels.
  for (const Sizes sizes : {Sizes{50, 70, 600}, Sizes{13, 17, 9000}, Sizes{130, 330, 40}})
    check_product(random, 1, sizes);
}

TEST_CASE("FullyConnected, as one call and in a plan") {
  Random random(2);
  for (const Sizes sizes : {Sizes{1, 1, 1}, Sizes{1, 37, 19}, Sizes{1, 601, 530}, Sizes{3, 70, 33},
                            Sizes{97, 300, 301}}) {
    INFO(sizes.m, " rows, ", sizes.n, " units, ", sizes.k, " features");
    Tensor data = random.floats({sizes.m, sizes.k});
    // The matrix-vector product skips zeros.
    for (float& value : data.values) value = std::max(value, -0.1F) + 0.1F;
    const Tensor weight = random.floats({sizes.n, sizes.k}), bias = random.floats({sizes.n});
    Reference expected = product({false, true}, 1, sizes, data, weight);
    for (Index i = 0; i < sizes.m * sizes.n; ++i) expected.data()[i] += bias[i % sizes.n];

    Tensor out({sizes.m, sizes.n});
    core::fully_connected_forward({}, data.in(), weight.in(), bias.in(), out.out());
    CHECK(error_of(out.in(), expected) < 1e-5);

    Network network(data.shape);
    network.add("FullyConnected", {0, network.parameter(weight.in()), network.parameter(bias.in())},
                R"("num_hidden": ")" + std::to_string(sizes.n) + '"');
    CHECK(error_of(network.loaded(2).run({{"n0", data.in()}})[0].floats(), expected) < 1e-5);
  }
}

TEST_SUITE_END();
