#include "fused/depthwise.h"

#include <algorithm>
#include <array>

#include "base/parallel.h"
#include "base/simd.h"

namespace mxnet::core::fused::depthwise {
namespace {

constexpr Index kLanes = 8;
constexpr Index kTaps = 9;
using Pack = simd::Pack<kLanes>;

struct Axis {
  Axis(const layers::Convolution& layer, std::size_t axis)
      : in(layer.data[axis + 2]),
        out(layer.out[axis + 2]),
        stride(layer.param.stride[axis]),
        pad(layer.param.pad[axis]) {}

  Index start(Index output) const { return output * stride - pad; }
  bool holds(Index input) const { return input >= 0 && input < in; }

  Index in;
  Index out;
  Index stride;
  Index pad;
};

// One image of kLanes channels. `zeros` stands for a row of the padding.
void convolve_plane(Axis down, Axis across, Clamp clamp, const float* weights, const float* bias,
                    const float* zeros, const float* in, float* out) {
  std::array<Pack, kTaps> taps;
  for (Index i = 0; i < kTaps; ++i) taps.data()[i] = Pack::load(weights + i * kLanes);
  const Pack start = Pack::load(bias), low = Pack::of(clamp.low), high = Pack::of(clamp.high);
  for (Index y = 0; y < down.out; ++y) {
    const auto row = [&](Index i) {
      return down.holds(down.start(y) + i) ? in + (down.start(y) + i) * across.in * kLanes : zeros;
    };
    const float *above = row(0), *middle = row(1), *below = row(2);
    const auto put = [&](Index x, auto holds) {
      Pack sum = start;
      const auto add_column = [&](std::size_t j) {
        const Index column = across.start(x) + static_cast<Index>(j);
        if (!holds(column)) return;
        sum = sum + taps[j] * Pack::load(above + column * kLanes) +
              taps[j + 3] * Pack::load(middle + column * kLanes) +
              taps[j + 6] * Pack::load(below + column * kLanes);
      };
      add_column(0);
      add_column(1);
      add_column(2);
      sum.at_least(low).at_most(high).store(out + (y * across.out + x) * kLanes);
    };
    const auto near_an_edge = [&](Index column) { return across.holds(column); };
    Index x = 0;
    for (; x < across.out && across.start(x) < 0; ++x) put(x, near_an_edge);
    for (; across.start(x) + 2 < across.in; ++x) put(x, [](Index /*column*/) { return true; });
    for (; x < across.out; ++x) put(x, near_an_edge);
  }
}

// As (channels / kLanes, kTaps, kLanes).
Packing packing(Index channels) {
  const auto place = [](Index i) {
    const Index channel = i / kTaps;
    return (channel / kLanes * kTaps + i % kTaps) * kLanes + channel % kLanes;
  };
  const Index size = channels * kTaps;
  return {{-kTaps},
          size,
          [=](const float* in, float* out) {
            for (Index i = 0; i < size; ++i) out[place(i)] = in[i];
          },
          [=](const float* in, float* out) {
            for (Index i = 0; i < size; ++i) out[i] = in[place(i)];
          }};
}

}  // namespace

bool suits(const layers::Convolution& layer, const Fusion& fusion) {
  const Index channels = layer.data[1];
  return layer.weight == Shape{channels, 1, 3, 3} && channels % kLanes == 0 &&
         layer.param.dilate == Shape{1, 1} && !fusion.sum && Clamp::can_be(fusion.activation);
}

Kernel kernel(const layers::Convolution& layer, const Fusion& fusion) {
  const Axis down(layer, 0), across(layer, 1);
  const auto run = [down, across, shape = layer.out, clamp = Clamp(fusion.activation),
                    zeros = std::vector<float>(static_cast<std::size_t>(across.in * kLanes))](
                       const Operands& at) {
    const Index blocks = shape[1] / kLanes;
    const Index planes = shape[0] * blocks;
    const Index in_size = down.in * across.in * kLanes;
    const Index out_size = down.out * across.out * kLanes;
    // One run of planes for each thread, as in oneDNN's layers, whose data is in its cache.
    const Index share = (planes - 1) / threading::max_threads() + 1;
    for_each_block(planes, share, [&](Index first, Index count) {
      simd::run([&] {
        for (Index plane = first; plane < first + count; ++plane) {
          const Index channel = plane % blocks * kLanes;
          convolve_plane(down, across, clamp, at.weights + channel * kTaps, at.bias + channel,
                         zeros.data(), at.data + plane * in_size, at.out + plane * out_size);
        }
      });
    });
  };
  return {"depthwise", {kLanes}, {kLanes}, packing(layer.weight[0]), run};
}

}  // namespace mxnet::core::fused::depthwise
