#include <algorithm>

#include "base/parallel.h"
#include "fused/own.h"

namespace mxnet::core::fused {
namespace {

// A matrix is row-major, whichever of its axes a stage takes for the channels.
Kernel on_matrices(Kernel kernel) {
  kernel.data.block = kernel.out.block = 1;
  return kernel;
}

Fusion in_floats(Fusion fusion) {
  fusion.int8 = false;
  return fusion;
}

// On images of one pixel, as at the end of a network or in squeeze-and-excitation.
bool is_fully_connected(const layers::Convolution& layer) {
  const Shape& pad = layer.param.pad;
  return layer.param.groups == 1 && element_count(layer.data) == layer.data[0] * layer.data[1] &&
         std::all_of(pad.begin(), pad.end(), [](Index size) { return size == 0; });
}

}  // namespace

bool is_modest(const layers::Convolution& layer) {
  const auto is_small = [](Index value) { return value <= 128; };
  const Shape &pad = layer.param.pad, &stride = layer.param.stride;
  return layer.data.size() <= 4 && std::all_of(pad.begin(), pad.end(), is_small) &&
         std::all_of(stride.begin(), stride.end(), is_small);
}

Geometry::Geometry(const layers::Convolution& layer)
    : data(Image::of(layer.data)), out(Image::of(layer.out)) {
  const ConvolutionParam& param = layer.param;
  const Shape kernel(layer.weight.begin() + 2, layer.weight.end());
  down = Window::of(false, kernel, param.stride, param.pad, param.dilate);
  across = Window::of(true, kernel, param.stride, param.pad, param.dilate);
}

Geometry::Geometry(const layers::FullyConnected& layer)
    : data{1, layer.rows, 1, layer.features}, out{1, layer.rows, 1, layer.units} {}

Move reorder(const Shape& shape, Index from, Index to) {
  const Index channels = shape[1], pixels = element_count(shape) / shape[0] / channels;
  if (std::min(from, to) != 1 || std::max(from, to) != channels)
    return library::reorder(shape, from, to);
  return [=, samples = shape[0]](const float* in, float* out) {
    constexpr Index kPixels = 64;
    const Index each = divided_up(pixels, kPixels);
    for_each_block(
        samples * each, items_per_task(kPixels * channels), [&](Index first, Index count) {
          for (Index i = first; i < first + count; ++i) {
            const Index sample = i / each * pixels * channels, pixel = i % each * kPixels;
            const Index size = std::min(kPixels, pixels - pixel);
            const Index planar = sample + pixel, last = sample + pixel * channels;
            from == 1 ? interleave(in + planar, pixels, channels, size, out + last)
                      : tiles::best().transpose(size, channels, in + last, channels, out + planar,
                                                pixels);
          }
        });
  };
}

std::optional<Kernel> own_convolution(const layers::Convolution& layer, const Fusion& fusion,
                                      Layout given) {
  if (!is_modest(layer) || !(fusion.int8 || library::yields())) return std::nullopt;
  const Index groups = layer.param.groups;
  const Geometry geometry(layer);
  if (groups != 1) {
    return groups == layer.data[1] && groups == layer.out[1] ? depthwise(geometry, fusion)
                                                             : std::nullopt;
  }
  if (fusion.int8 && in_bytes(given.grid) &&
      layer.weight[1] * geometry.taps() <= kMostIntegerTerms) {
    if (std::optional<Kernel> fewer = winograd_int8(geometry, fusion, given.grid)) return fewer;
    return direct(geometry, fusion, given);
  }
  if (std::optional<Kernel> fewer = winograd(geometry, fusion)) return fewer;
  return direct(geometry, in_floats(fusion), {given.block});
}

Kernel convolution(const layers::Convolution& layer, const Fusion& fusion, Layout given) {
  if (!fusion.int8 && library::yields() && is_fully_connected(layer))
    return fully_connected({layer.data[0], layer.data[1], layer.out[1]}, fusion, {});
  const std::optional<Kernel> own = own_convolution(layer, fusion, given);
  return own ? *own : library::convolution(layer, fusion, given.block);
}

Kernel fully_connected(const layers::FullyConnected& layer, const Fusion& fusion, Grid given) {
  const Geometry geometry(layer);
  if (fusion.int8 && layer.features <= kMostIntegerTerms)
    return on_matrices(direct(geometry, fusion, {layer.features, given}));
  if (!library::yields()) return library::fully_connected(layer, fusion);
  // Beyond this, a digest of the weights takes less time than turning the data and the result.
  const Index few = layer.features * layer.units / (layer.features + layer.units);
  if (!fusion.fixed_weights && layer.rows <= few) return unpacked(layer, fusion);
  if (layer.rows == 1 && layer.features * layer.units > tiles::cache_bytes() / 4 &&
      fusion.fixed_weights && fusion.are_finite())
    return sparing(layer, fusion);
  return on_matrices(direct(geometry, in_floats(fusion), {layer.features}));
}

}  // namespace mxnet::core::fused
