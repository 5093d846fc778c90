#include "fused/once.h"

#include <algorithm>

#include "base/buffers.h"
#include "base/parallel.h"
#include "fused/own.h"

namespace mxnet::core::fused {
namespace {

// The fewest products that pay for making a kernel, and the fewest pixels that pay for packing.
constexpr Index kLeastProducts = Index{1} << 23;
constexpr Index kLeastPixels = 96;

}  // namespace

Fusion for_one_run(bool turned) {
  Fusion fusion;
  fusion.fixed_weights = false;
  fusion.once = true;
  fusion.turned = turned;
  return fusion;
}

void run_once(const Kernel& kernel, const float* data, const float* weights, const float* bias,
              Index filters, float* out) {
  const std::vector<float> zeros(static_cast<std::size_t>(bias != nullptr ? 0 : filters));
  const Buffer packed = kernel.packing.pack ? borrow(kernel.packing.floats) : nullptr;
  if (packed) kernel.packing.pack(weights, packed.get());
  kernel.run({data, packed ? packed.get() : weights, bias ? bias : zeros.data(), nullptr, out});
}

// Never by Winograd's tiles, in which an infinity becomes NaN.
void forward(const layers::Convolution& layer, const float* data, const float* weights,
             const float* bias, float* out) {
  const Index samples = layer.out[0], filters = layer.out[1];
  const Index pixels = element_count(layer.out) / samples / filters;
  if (!library::yields() || !is_modest(layer) || layer.param.groups != 1 ||
      samples * pixels < std::max(kLeastPixels, kLeastProducts / element_count(layer.weight))) {
    return layers::forward(layer, data, weights, bias, out);
  }
  // A few samples at a time, so that their result is turned while it is in the cache.
  const Index room = tiles::cache_bytes() / 8 * threading::max_threads();
  const Index parts = divided_up(samples, std::max<Index>(1, room / (pixels * filters)));
  const Index size = element_count(layer.data) / samples;
  const Buffer result = borrow(divided_up(samples, parts) * pixels * filters);
  const std::vector<float> zeros(static_cast<std::size_t>(filters));
  Buffer packed;
  for (Index part = 0; part < parts; ++part) {
    const Range some = even_part({0, samples}, part, parts);
    layers::Convolution few = layer;
    few.data[0] = few.out[0] = some.size();
    const Kernel kernel = direct(Geometry(few), for_one_run(), {});
    if (!packed) kernel.packing.pack(weights, (packed = borrow(kernel.packing.floats)).get());
    kernel.run({data + some.first * size, packed.get(), bias ? bias : zeros.data(), nullptr,
                result.get()});
    reorder(few.out, filters, 1)(result.get(), out + some.first * pixels * filters);
  }
}

void forward(const layers::FullyConnected& layer, const float* data, const float* weights,
             const float* bias, float* out) {
  if (!library::yields() || layer.rows < kLeastProducts / (layer.features * layer.units))
    return layers::forward(layer, data, weights, bias, out);
  run_once(fully_connected(layer, for_one_run(), {}), data, weights, bias, layer.units, out);
}

}  // namespace mxnet::core::fused
