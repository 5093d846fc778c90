// The passes, without MXNet. Each network is planned as it is, and again with every node as an
// output, which leaves nothing to fuse or to overwrite. The two must give the same numbers.
#include <mxnet_core/runtime.h>

#include <doctest.h>

#include "network.h"

namespace {

void expect_steps(const Network& network, const std::string& expected) {
  CHECK(network.steps() == expected);
}

}  // namespace

TEST_SUITE_BEGIN("passes");

TEST_CASE("layers, norms and attention are fused, unless a value has another reader") {
  Network block({2, 16, 9, 9});
  block.add("relu", {block.add("elemwise_add", {0, block.normalise(block.convolve(0))})});
  expect_steps(block, "Convolution+elemwise_add+relu");

  Network read_twice({2, 16, 9, 9});
  const auto layer = read_twice.convolve(0);
  read_twice.add("elemwise_mul", {layer, read_twice.add("relu", {read_twice.normalise(layer)})});
  expect_steps(read_twice, "Convolution BatchNorm+relu+elemwise_mul");

  Network attention({3, 7, 4});
  const auto scores = attention.add("batch_dot", {0, 0}, R"("transpose_b": "1")");
  const auto scaled = attention.add("_mul_scalar", {scores}, R"("scalar": "0.5")");
  attention.add("batch_dot", {attention.add("softmax", {scaled}), 0});
  expect_steps(attention, "batch_dot+_mul_scalar+softmax+batch_dot");
}

TEST_CASE("elementwise operators are fused as far as only their last value is read elsewhere") {
  Network gated({2, 16, 9, 9});
  const auto layer = gated.convolve(0);
  const auto swish = gated.add("elemwise_mul", {layer, gated.add("sigmoid", {layer})});
  gated.add("broadcast_add", {swish, gated.random_parameter({1, 16, 1, 1})});
  const std::string formula = "sigmoid+elemwise_mul+broadcast_add";
  // After a layer of oneDNN's, the formula is a step of its own.
  CHECK((gated.steps() == "Convolution+" + formula || gated.steps() == "Convolution " + formula));

  Network read_later({2, 16, 9, 9});
  const auto shared = read_later.add("cos", {read_later.add("sin", {0})});
  const auto squashed = read_later.add("tanh", {shared});
  read_later.add("elemwise_sub", {read_later.add("softmax", {squashed}), shared});
  expect_steps(read_later, "sin+cos tanh softmax elemwise_sub");
}

TEST_CASE("a BatchNorm is not folded into weights that another layer reads") {
  Network network({1, 16, 5, 6});
  const auto weight = network.random_parameter({16, 16, 3, 3});
  network.convolve(network.normalise(network.convolve(0, weight)), weight);
  expect_steps(network, "Convolution Convolution");
}

TEST_CASE("nested concats are flattened in order, and fused with what follows") {
  Network network({2, 4, 5, 6});
  const auto join = [&](Network::Id a, Network::Id b) {
    return network.add("Concat", {a, b}, R"("num_args": "2", "dim": "1")");
  };
  const auto sine = network.add("sin", {0}), cosine = network.add("cos", {0});
  const auto left = join(0, sine), right = join(cosine, network.add("tanh", {0}));
  network.add("relu", {network.normalise(join(left, right))});
  expect_steps(network, "sin cos tanh Concat+BatchNorm+relu");
}

TEST_CASE("strides move ahead of the pointwise layers, and multiply") {
  Network network({1, 16, 25, 19});
  const auto pointwise = [&](Network::Id x, const std::string& stride) {
    return network.add(
        "Convolution", {x, network.random_parameter({16, 16, 1, 1})},
        R"j("kernel": "(1, 1)", "num_filter": "16", "no_bias": "1", "stride": ")j" + stride + '"');
  };
  const auto sum = network.add("elemwise_mul", {0, network.convolve(0)});
  pointwise(pointwise(sum, "(2, 3)"), "(3, 2)");
  expect_steps(network, "Pooling Convolution+elemwise_mul Convolution Convolution");
}

// The input is (batch, tokens, heads, width).
TEST_CASE("attention does without the transposes around it") {
  const auto swap = [](Network& network, Network::Id x) {
    return network.add("transpose", {x}, R"j("axes": "(0, 2, 1, 3)")j");
  };
  const auto reshape = [](Network& network, Network::Id x, const std::string& shape) {
    return network.add("Reshape", {x}, R"("shape": ")" + shape + '"');
  };
  const auto attend = [](Network& network, Network::Id query, Network::Id key, Network::Id value) {
    const auto scores = network.add("batch_dot", {query, key}, R"("transpose_b": "1")");
    return network.add("batch_dot", {network.add("softmax", {scores}), value});
  };
  const std::string attention = "batch_dot+softmax+batch_dot";
  for (const char* matrices : {"(2, 3, 7, 4)", "(6, 7, 4)", "(7, 6, 4)"}) {
    Network network({2, 7, 3, 4});
    const auto split = [&](const char* op) {
      return reshape(network, swap(network, network.add(op, {0})), matrices);
    };
    const auto query = split("sin"), key = split("cos"), value = split("tanh");
    const auto mixed = reshape(network, attend(network, query, key, value), "(2, 3, 7, 4)");
    network.add("SwapAxis", {mixed}, R"("dim1": "2", "dim2": "1")");
    const bool are_heads = matrices[1] != '7';
    expect_steps(network,
                 are_heads ? "sin cos tanh " + attention + "+Reshape+SwapAxis"
                           : "sin transpose+Reshape cos transpose+Reshape tanh transpose+Reshape " +
                                 attention + " Reshape+SwapAxis");
  }

  Network twice({2, 7, 3, 4});
  const auto shared = swap(twice, 0);
  attend(twice, swap(twice, attend(twice, swap(twice, 0), shared, shared)), 0, 0);
  expect_steps(twice, "transpose " + attention + "+transpose " + attention);
}

TEST_CASE("what depends only on constants and shapes is folded") {
  Network network({2, 5});
  const auto range = network.add("exp", {network.add("_arange", {}, R"("start": "5")")});
  const auto ones = network.add("ones_like", {network.add("tanh", {0})});
  network.add("elemwise_mul", {0, network.add("broadcast_add", {ones, range})});
  expect_steps(network, "elemwise_mul");
}

TEST_CASE("values share memory, and a large batch runs in slices") {
  Network chain({1, 16, 32, 32});
  Network::Id last = 0;
  for (int i = 0; i < 20; ++i) last = chain.add("tanh", {chain.convolve(last)});
  CHECK(chain.memory() <= Index{2} * 4 * 16 * 32 * 32);

  // On several threads, values of two sizes share no memory.
  Network shrinking({1, 16, 32, 32});
  const auto halve = [&](Network::Id x) {
    return shrinking.add("Pooling", {x}, R"j("kernel": "(2, 2)", "stride": "(2, 2)")j");
  };
  shrinking.convolve(halve(shrinking.add("sin", {halve(shrinking.add("sin", {0}))})));
  // Wine's vcomp always reports as many threads as there are processors.
  if (core::runtime_info().threading != "msvc") CHECK(shrinking.memory(2) > shrinking.memory());

  Network large({12, 16, 128, 128});
  const auto deep = large.convolve(large.convolve(0));
  large.add("Pooling", {deep}, R"j("kernel": "(8, 8)", "stride": "(8, 8)")j");
  CHECK(large.steps().find("join") != std::string::npos);
}

TEST_CASE("a quantized network stays near float32") {
  Network network({2, 16, 9, 11});
  const auto first = network.add("relu", {network.normalise(network.convolve(0))});
  const auto sum = network.add("elemwise_add", {first, network.convolve(first)});
  const auto pooled = network.add("Pooling", {network.convolve(sum)}, R"j("kernel": "(9, 9)")j");
  network.add("FullyConnected", {pooled, network.random_parameter({21, 48})},
              R"("num_hidden": "21", "no_bias": "1")");
  const float error = network.quantized_error();
  CHECK(error > 0);
  CHECK(error < 0.03F);
}

TEST_CASE("random graphs give the same results with and without the passes") {
  for (unsigned seed = 0; seed < 40; ++seed) {
    std::mt19937 generator(seed);
    Network network({1 + seed % 2, 16, 5, 6});
    const auto shared = network.random_parameter({16, 16, 3, 3});
    std::vector<Network::Id> values{0};
    const auto any = [&] {
      return values[values.size() - 1 - generator() % std::min<std::size_t>(values.size(), 3)];
    };
    for (int i = 0; i < 12; ++i) {
      const auto kind = generator() % 7;
      const auto x = any(), y = any();
      values.push_back(kind == 0   ? network.convolve(x)
                       : kind == 1 ? network.convolve(x, shared)
                       : kind == 2 ? network.normalise(x)
                       : kind == 3 ? network.add("elemwise_add", {x, y})
                       : kind == 4 ? network.add("relu", {x})
                       : kind == 5 ? network.add("identity", {x})
                                   : network.add("reverse", {x}, R"("axis": "1")"));
    }
    CHECK_NOTHROW(network.checked());
  }
}

TEST_SUITE_END();
