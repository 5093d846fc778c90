// The kernels that only a plan has, against the single calls, which the other files check.
#include <mxnet_core/deconvolution.h>
#include <mxnet_core/rnn.h>
#include <mxnet_core/runtime.h>

#include "kernels/tensors.h"

namespace {

bool has_bfloat16() {
  const std::string isa = core::runtime_info().isa;
  return isa == "avx512_bf16" || isa == "amx";
}

core::Model loaded(const Network& network, core::Precision precision) {
  return core::Model::from_memory(network.symbol(), network.params(), {2, {}, {}, precision});
}

Reference reference_of(const Tensor& tensor) {
  return {tensor.values.begin(), tensor.values.end()};
}

struct AnyLayer {
  Shape data;
  Index filters;
  Shape kernel;
  core::ConvolutionParam param;
  bool transposed = false;

  Shape weight() const {
    return transposed ? core::deconvolution_weight_shape({param, {}, {}}, data, filters, kernel)
                      : core::convolution_weight_shape(param, data, filters, kernel);
  }

  bool has_int8() const {
    for (std::size_t i = 0; transposed && i < kernel.size(); ++i) {
      if (param.pad[i] + param.stride[i] > kernel[i]) return false;
    }
    return param.groups == 1 || param.groups == 3;
  }

  Tensor called(const Tensor& x, const Tensor& w, const Tensor& bias) const {
    Tensor y(transposed ? core::deconvolution_output_shape({param, {}, {}}, data, w.shape)
                        : core::convolution_output_shape(param, data, w.shape));
    transposed ? core::deconvolution_forward({param, {}, {}}, x.in(), w.in(), bias.in(), y.out())
               : core::convolution_forward(param, x.in(), w.in(), bias.in(), y.out());
    return y;
  }

  Network network(const Tensor& w, const Tensor& bias) const {
    Network made(data);
    made.add(transposed ? "Deconvolution" : "Convolution",
             {0, made.parameter(w.in()), made.parameter(bias.in())},
             attribute("kernel", kernel) + "," + attribute("stride", param.stride) + "," +
                 attribute("dilate", param.dilate) + "," + attribute("pad", param.pad) +
                 R"(, "no_bias": "0", "num_filter": ")" + std::to_string(filters) +
                 R"(", "num_group": ")" + std::to_string(param.groups) + '"');
    return made;
  }
};

std::vector<AnyLayer> some_layers(Random& random) {
  const Shape ones{1, 1}, twos{2, 2};
  std::vector<AnyLayer> all{
      {{1, 64, 12, 13}, 64, {3, 3}, {ones, ones, ones, 1}},
      {{2, 3, 17, 19}, 24, {7, 7}, {twos, ones, {3, 3}, 1}},
      {{2, 40, 9, 14}, 40, {3, 3}, {ones, ones, ones, 20}},
      {{1, 36, 9, 21}, 36, {3, 3}, {twos, ones, ones, 9}},
      {{2, 72, 8, 9}, 51, {3, 3}, {ones, ones, ones, 3}},
      {{2, 17, 11, 23}, 2, {5, 7}, {{2, 1}, {1, 2}, {2, 5}, 1}},
      {{2, 32, 9, 9}, 32, {3, 3}, {ones, twos, twos, 32}},
      {{1, 32, 5, 6, 7}, 48, {3, 1, 3}, {{1, 1, 1}, {1, 1, 1}, {1, 0, 1}, 2}},
      {{2, 20, 5, 6, 7}, 24, {3, 1, 1}, {{1, 1, 1}, {1, 1, 1}, {1, 0, 0}, 1}},
      {{3, 7, 9, 1, 30}, 70, {2, 1, 1}, {{1, 1, 1}, {3, 1, 1}, {4, 0, 0}, 1}},
      {{2, 16, 7, 40, 33}, 16, {5, 1, 1}, {{1, 1, 1}, {1, 1, 1}, {0, 0, 0}, 1}},
      {{2, 9, 1500}, 20, {3}, {{1}, {600}, {600}, 1}},
      {{1, 33, 6, 5}, 70, {4, 4}, {twos, ones, ones, 1}, true},
  };
  for (int i = 0; i < 24; ++i) {
    const auto axes = static_cast<std::size_t>(random.between(1, i % 2 == 0 ? 3 : 2));
    const auto list = [&](Index low, Index high) {
      Shape values(axes);
      for (Index& value : values) value = random.between(low, high);
      return values;
    };
    Shape data = list(7, 9);
    data.insert(data.begin(), {random.between(1, 2), random.between(1, 20)});
    all.push_back({data,
                   random.between(1, 36),
                   list(2, 4),
                   {list(1, 3), list(1, 2 - i % 2), list(0, 1), 1},
                   i % 2 == 1});
  }
  return all;
}

}  // namespace

TEST_SUITE_BEGIN("kernels");

// bfloat16 holds these integers exactly, also after Winograd's transforms.
TEST_CASE("grouped, transposed, dilated and 3-D layers in each precision") {
  Random random(31);
  std::string plans;
  for (const AnyLayer& layer : some_layers(random)) {
    const Tensor x = random.integers(layer.data, -7, 7), w = random.integers(layer.weight(), -7, 7);
    const Tensor bias = random.integers({layer.filters}, -9, 9);
    const Reference expected = reference_of(layer.called(x, w, bias));
    const Network network = layer.network(w, bias);
    INFO(network.symbol(), " on ", core::to_string(layer.data));
    const core::Model::Inputs inputs = {{"n0", x.in()}};
    for (const core::Precision precision : {core::Precision::kFloat32, core::Precision::kFastest}) {
      const core::Model model = loaded(network, precision);
      CHECK(error_of(model.run(inputs)[0].floats(), expected) < 2e-5);
      plans += model.explain({{"n0", {layer.data}}});
    }
    if (!layer.has_int8()) continue;
    const core::Model small = network.loaded(2).quantize({inputs});
    CHECK(error_of(small.run(inputs)[0].floats(), expected) < 0.02);
    plans += small.explain({{"n0", {layer.data}}});
  }
  const auto has = [&](const std::string& kernel) {
    return plans.find(kernel) != std::string::npos;
  };
  CHECK(has("bfloat16") == has_bfloat16());
  for (const std::string way : {"groups", "slices", "phases"})
    CHECK_MESSAGE(has("int8 by " + way), way);
  if (core::runtime_info().isa.rfind("avx", 0) == 0) CHECK((has("small groups") && has("by taps")));
}

TEST_CASE("a NaN reaches only the outputs whose windows and groups have it") {
  Random random(32);
  for (const AnyLayer& layer : some_layers(random)) {
    Tensor x = random.floats(layer.data), marks(layer.data), ones(layer.weight()),
           zeros({layer.filters});
    std::fill(marks.values.begin(), marks.values.end(), 0.0F);
    std::fill(ones.values.begin(), ones.values.end(), 1.0F);
    std::fill(zeros.values.begin(), zeros.values.end(), 0.0F);
    const Index place = random.between(0, core::element_count(layer.data) - 1);
    x.values.data()[place] = NAN;
    marks.values.data()[place] = 1;
    const Tensor reached = layer.called(marks, ones, zeros);
    const Network network = layer.network(random.floats(ones.shape), zeros);
    INFO(network.symbol(), " on ", core::to_string(layer.data));
    for (const core::Precision precision : {core::Precision::kFloat32, core::Precision::kFastest}) {
      const core::Array y = loaded(network, precision).run({{"n0", x.in()}})[0];
      Index wrong = 0;
      for (Index i = 0; i < y.size(); ++i)
        wrong += std::isnan(y.data()[i]) != (reached[i] > 0.5) ? 1 : 0;
      CHECK(wrong == 0);
    }
  }
}

TEST_CASE("recurrent networks on packed weights, in each precision") {
  Random random(33);
  const std::string modes[] = {"rnn_relu", "rnn_tanh", "lstm", "gru"};
  for (int i = 0; i < 16; ++i) {
    const core::RnnParam param{static_cast<core::RnnParam::Mode>(i % 4),
                               random.between(1, i < 8 ? 30 : 150), random.between(1, 2),
                               random.coin()};
    // The longer ones multiply their inputs in several runs.
    const Tensor x = random.floats(
        {random.between(1, i < 8 ? 150 : 9), random.between(1, 9), random.between(1, 20)});
    const core::RnnShapes shapes = core::rnn_shapes(param, x.shape);
    const Tensor weights =
        random.floats(shapes.parameters, 1 / std::sqrt(static_cast<float>(param.size + 20)));
    const Tensor state = random.floats(shapes.state), cell = random.floats(shapes.state);
    core::RnnInputs<core::Input> inputs{x.in(), weights.in(), state.in(), {}};
    Network network(x.shape);
    std::vector<Network::Id> ids{0, network.parameter(weights.in()), network.parameter(state.in())};
    if (param.mode == core::RnnParam::kLstm)
      ids.push_back(network.parameter(inputs.cell.emplace(cell.in())));
    network.add("RNN", ids,
                R"("mode": ")" + modes[i % 4] + R"(", "state_size": ")" +
                    std::to_string(param.size) + R"(", "num_layers": ")" +
                    std::to_string(param.layers) + R"(", "bidirectional": ")" +
                    (param.bidirectional ? "1" : "0") + '"');
    INFO(network.symbol(), " on ", core::to_string(x.shape));
    Tensor y(shapes.out);
    core::rnn_forward(param, inputs, {y.out(), {}, {}});
    const auto error = [&](const core::Model& model) {
      return error_of(model.run({{"n0", x.in()}})[0].floats(), reference_of(y));
    };
    CHECK(error(network.loaded(2)) < 1e-5);
    CHECK(error(loaded(network, core::Precision::kFastest)) < (has_bfloat16() ? 0.02 : 1e-5));
    const double in_int8 = error(network.loaded(2).quantize());
    CHECK((in_int8 > 1e-5 && in_int8 < 0.04));
  }
}

TEST_CASE("bfloat16 is refused on a processor without it") {
  Network network({2, 16, 5, 5});
  network.convolve(0);
  if (has_bfloat16()) {
    CHECK_NOTHROW(loaded(network, core::Precision::kBfloat16));
  } else {
    CHECK_THROWS_AS(loaded(network, core::Precision::kBfloat16), std::invalid_argument);
  }
}

TEST_SUITE_END();
