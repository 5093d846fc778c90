// The weight gradients of seeded depthwise layers, against their definition. All values are small
// integers, so the sums are exact.
#include <mxnet_core/convolution.h>

#include <cstdio>
#include <exception>
#include <random>
#include <vector>

namespace {

using mxnet::core::Index;

struct Axis {
  Index size, kernel, stride, pad;

  [[nodiscard]] Index out() const { return (size + 2 * pad - kernel) / stride + 1; }
  [[nodiscard]] Index source(Index at, Index tap) const { return at * stride - pad + tap; }
  [[nodiscard]] bool has(Index place) const { return place >= 0 && place < size; }
};

Index draw(Index low, Index high) {
  static std::mt19937 generator(1);  // NOLINT: the same layers in every run
  return low + static_cast<Index>(generator()) % (high - low + 1);
}

std::vector<float> integers(Index count) {
  std::vector<float> values(static_cast<std::size_t>(count));
  for (float& value : values) value = static_cast<float>(draw(-3, 3));
  return values;
}

bool is_right(Index images, Index channels, Axis y, Axis x) {
  const Index planes = images * channels, taps = y.kernel * x.kernel, pixels = y.out() * x.out();
  const std::vector<float> data = integers(planes * y.size * x.size);
  const std::vector<float> above = integers(planes * pixels), weight = integers(channels * taps);
  std::vector<float> got(weight.size()), expected(weight.size());
  const mxnet::core::Shape filters{channels, 1, y.kernel, x.kernel};
  mxnet::core::LayerGradients gradients;
  gradients.weight = mxnet::core::Output{got.data(), filters};
  mxnet::core::convolution_backward({{y.stride, x.stride}, {}, {y.pad, x.pad}, channels},
                                    {above.data(), {images, channels, y.out(), x.out()}},
                                    {data.data(), {images, channels, y.size, x.size}},
                                    {weight.data(), filters}, gradients);
  for (Index i = 0; i < planes * pixels * taps; ++i) {
    const Index tap = i % taps, pixel = i / taps % pixels, plane = i / taps / pixels;
    const Index row = y.source(pixel / x.out(), tap / x.kernel);
    const Index column = x.source(pixel % x.out(), tap % x.kernel);
    if (!y.has(row) || !x.has(column)) continue;
    expected[plane % channels * taps + tap] +=
        data[(plane * y.size + row) * x.size + column] * above[i / taps];
  }
  return got == expected;
}

}  // namespace

int main() try {
  int wrong = 0;
  for (int layer = 0; layer < 600; ++layer) {
    const Index longest = layer % 4 == 0 ? 64 : 18, stride = draw(1, 2), pad = draw(0, 1);
    const auto axis = [&](Index widest) {
      // Every other layer has the same stride and padding along both axes, as most real ones do.
      const Index kernel = draw(2, widest);
      return layer % 2 == 0 ? Axis{draw(kernel, longest), kernel, stride, pad}
                            : Axis{draw(kernel, longest), kernel, draw(1, 3), draw(0, kernel / 2)};
    };
    const Axis y = axis(5), x = axis(3);
    if (is_right(2, 16 * draw(1, 2), y, x)) continue;
    ++wrong;
    for (const Axis& each : {y, x}) {
      std::printf("size %lld, kernel %lld, stride %lld, pad %lld; ", 0LL + each.size,
                  0LL + each.kernel, 0LL + each.stride, 0LL + each.pad);
    }
    std::puts("wrong");
  }
  std::printf("layers with a wrong gradient: %d\n", wrong);
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
