#include <mxnet_core/deconvolution.h>
#include <mxnet_core/runtime.h>

#include <set>

#include "kernels/tensors.h"

namespace {

struct Layer {
  core::ConvolutionParam param;
  Shape data;
  Shape weight;

  Shape out() const { return core::convolution_output_shape(param, data, weight); }

  std::string attributes() const {
    return attribute("kernel", {weight[2], weight[3]}) + "," + attribute("stride", param.stride) +
           "," + attribute("dilate", param.dilate) + "," + attribute("pad", param.pad) +
           R"(, "num_filter": ")" + std::to_string(weight[0]) + R"(", "num_group": ")" +
           std::to_string(param.groups) + '"';
  }

  /// Calls `visit` with the indices into out, data and weight of each product in the definition.
  template <typename Visit>
  void for_each_product(const Visit& visit) const {
    const Shape result = out();
    const Index channels = weight[1], pixels = result[2] * result[3];
    for (Index o = 0, end = core::element_count(result); o < end; ++o) {
      const Index sample = o / pixels / result[1], filter = o / pixels % result[1];
      const Index first = sample * data[1] + filter / (weight[0] / param.groups) * channels;
      for (Index tap = 0, taps = weight[2] * weight[3]; tap < taps; ++tap) {
        const Index y = o % pixels / result[3] * param.stride[0] - param.pad[0] +
                        tap / weight[3] * param.dilate[0];
        const Index x =
            o % result[3] * param.stride[1] - param.pad[1] + tap % weight[3] * param.dilate[1];
        if (y < 0 || y >= data[2] || x < 0 || x >= data[3]) continue;
        for (Index c = 0; c < channels; ++c)
          visit(o, ((first + c) * data[2] + y) * data[3] + x, (filter * channels + c) * taps + tap);
      }
    }
  }

  Reference forward(const Tensor& x, const Tensor& w, const Tensor& bias) const {
    const Shape result = out();
    Reference y(count_of(result));
    for (Index o = 0; o < static_cast<Index>(y.size()); ++o)
      y.data()[o] = bias[o / (result[2] * result[3]) % result[1]];
    for_each_product([&](Index o, Index i, Index j) { y.data()[o] += x[i] * w[j]; });
    return y;
  }

  core::Model model(const Tensor& w, const Tensor& bias) const {
    Network network(data);
    network.add("Convolution", {0, network.parameter(w.in()), network.parameter(bias.in())},
                attributes());
    return network.loaded(2);
  }
};

Layer square(Shape data, Index filters, Index kernel, Index stride = 1, Index groups = 1) {
  const Shape weight{filters, data[1] / groups, kernel, kernel};
  return {{{stride, stride}, {1, 1}, {kernel / 2, kernel / 2}, groups}, std::move(data), weight};
}

Layer any_layer(Random& random, Index most_groups) {
  const auto pair = [&](Index low, Index high) {
    return Shape{random.between(low, high), random.between(low, high)};
  };
  const Index groups = random.between(1, most_groups);
  const Shape kernel = pair(1, 3), image = pair(5, 12);
  const Index channels = random.between(1, 20), filters = random.between(1, 36);
  return {{pair(1, 2), pair(1, 2), pair(0, 2), groups},
          {random.between(1, 2), channels * groups, image[0], image[1]},
          {filters * groups, channels, kernel[0], kernel[1]}};
}

// Random layers, and some for each kernel that only serves certain shapes.
std::vector<Layer> layers(Random& random) {
  std::vector<Layer> all{square({1, 64, 12, 13}, 64, 3), square({1, 32, 35, 33}, 33, 3),
                         square({1, 3, 37, 41}, 24, 7, 2), square({2, 70, 9, 11}, 67, 1)};
  for (const Index kernel : {3, 5, 7}) {
    for (const Index stride : {1, 2}) all.push_back(square({2, 21, 9, 14}, 21, kernel, stride, 21));
  }
  for (int i = 0; i < 24; ++i) all.push_back(any_layer(random, 2));
  return all;
}

// The name in brackets on the plan's line for the layer.
std::string kernel_in(const core::Model& model, const Shape& data) {
  const std::string plan = model.explain({{"n0", {data}}});
  const std::size_t first = plan.find('(', plan.find("Convolution")) + 1;
  return plan.substr(first, plan.find(')', first) - first);
}

}  // namespace

TEST_SUITE_BEGIN("kernels");

TEST_CASE("convolutions, as one call and in a plan") {
  Random random(3);
  std::set<std::string> kernels;
  for (const Layer& layer : layers(random)) {
    INFO(core::to_string(layer.data), " with ", layer.attributes());
    const Tensor x = random.floats(layer.data), w = random.floats(layer.weight);
    const Tensor bias = random.floats({layer.weight[0]});
    const Reference expected = layer.forward(x, w, bias);
    Tensor y(layer.out());
    core::convolution_forward(layer.param, x.in(), w.in(), bias.in(), y.out());
    CHECK(error_of(y.in(), expected) < 1e-5);

    const core::Model model = layer.model(w, bias);
    CHECK(error_of(model.run({{"n0", x.in()}})[0].floats(), expected) < 2e-5);
    const std::string kernel = kernel_in(model, layer.data);
    kernels.insert(kernel.substr(0, kernel.find(' ')));
  }
  const core::RuntimeInfo info = core::runtime_info();
  // With narrow vectors, oneDNN may keep the layers.
  if (info.onednn && (info.isa == "portable" || info.isa.rfind("neon", 0) == 0)) return;
  for (const std::string kernel : {"direct", "winograd", "depthwise"})
    CHECK_MESSAGE(kernels.count(kernel) == 1, "no layer ran on ", kernel);
}

TEST_CASE("the gradients of convolutions") {
  Random random(4);
  for (int i = 0; i < 16; ++i) {
    const Layer layer = any_layer(random, 3);
    INFO(core::to_string(layer.data), " with ", layer.attributes());
    const Tensor x = random.floats(layer.data), w = random.floats(layer.weight);
    const Tensor dy = random.floats(layer.out());
    Reference expected_dx(x.values.size()), expected_dw(w.values.size());
    layer.for_each_product([&](Index o, Index in, Index tap) {
      expected_dx.data()[in] += dy[o] * w[tap];
      expected_dw.data()[tap] += dy[o] * x[in];
    });
    Tensor dx(x.shape), dw(w.shape);
    core::convolution_backward(layer.param, dy.in(), x.in(), w.in(), {dx.out(), dw.out(), {}});
    CHECK(error_of(dx.in(), expected_dx) < 1e-5);
    CHECK(error_of(dw.in(), expected_dw) < 1e-5);
  }
}

// Quantization loses nothing of these values, so any difference is the kernel's. Random bytes over
// the whole range also overflow the 16-bit sums of processors without VNNI.
TEST_CASE("int8 convolutions are exact on integers that fill the range") {
  Random random(5);
  std::vector<Layer> all{square({1, 64, 12, 13}, 64, 3), square({2, 70, 9, 11}, 67, 1)};
  while (all.size() < 16) {
    const Layer layer = any_layer(random, 1);
    if (layer.data[1] >= 8) all.push_back(layer);
  }
  for (const Layer& layer : all) {
    const Index lowest = random.coin() ? 0 : -100;
    INFO(core::to_string(layer.data), " from ", lowest, " with ", layer.attributes());
    Tensor x = random.integers(layer.data, lowest, lowest + 255);
    x.values.front() = static_cast<float>(lowest);
    x.values.back() = static_cast<float>(lowest + 255);
    Tensor w = random.integers(layer.weight, -127, 127);
    const std::size_t each = w.values.size() / static_cast<std::size_t>(layer.weight[0]);
    for (std::size_t first = 0; first < w.values.size(); first += each) w.values[first] = 127;
    const Tensor bias = random.integers({layer.weight[0]}, -1000, 1000);

    const core::Model::Inputs inputs = {{"n0", x.in()}};
    const core::Model model = layer.model(w, bias).quantize({inputs});
    CHECK(kernel_in(model, layer.data) == "int8");
    CHECK(error_of(model.run(inputs)[0].floats(), layer.forward(x, w, bias)) < 1e-6);
  }
}

TEST_CASE("Deconvolution gives the gradient of a convolution's input") {
  Random random(10);
  const core::ConvolutionParam param{{2, 3}, {1, 2}, {1, 0}, 2};
  const Tensor x = random.floats({2, 4, 7, 9}), weight = random.floats({6, 2, 3, 2});
  const Tensor y = random.floats(core::convolution_output_shape(param, x.shape, weight.shape));
  Tensor gradient(x.shape), result(x.shape);
  core::convolution_backward(param, y.in(), x.in(), weight.in(), {gradient.out(), {}, {}});
  core::deconvolution_forward({param, {}, {}}, y.in(), weight.in(), std::nullopt, result.out());
  CHECK(error_of(result.in(), {gradient.values.begin(), gradient.values.end()}) < 1e-5);
}

TEST_SUITE_END();
