#include "fused/once.h"

#include <algorithm>
#include <utility>

#include "base/buffers.h"
#include "fused/planes.h"

namespace mxnet::core::fused {
namespace {

// The fewest products that pay for making a kernel, and the fewest pixels that pay for packing.
constexpr Index kLeastProducts = Index{1} << 23;
constexpr Index kLeastPixels = 96;
constexpr Index kFewChannels = 8;

template <typename Run>
void with_packed(const Kernel& kernel, Operands at, Index filters, const Run& run) {
  const std::vector<float> zeros(static_cast<std::size_t>(at.bias != nullptr ? 0 : filters));
  const Buffer packed = kernel.packing.pack ? borrow(kernel.packing.floats) : nullptr;
  if (packed) kernel.packing.pack(std::exchange(at.weights, packed.get()), packed.get());
  if (at.bias == nullptr) at.bias = zeros.data();
  run(at);
}

// Returns false where the library is as fast.
bool on_own_kernels(const layers::Convolution& layer, const Operands& given) {
  const Index channels = layer.data[1], filters = layer.out[1];
  const Index pixels = element_count(layer.out) / filters;
  if (!library::yields() || !is_modest(layer) || layer.param.groups != 1 ||
      pixels < std::max(kLeastPixels, kLeastProducts / element_count(layer.weight))) {
    return false;
  }
  const Geometry whole(layer);
  const bool mostly_weights = pixels < std::min(channels, filters);
  // This packs no weights, but reads them all for each sample.
  if (is_product_of_planes(whole) && (mostly_weights || pixels / layer.out[0] >= kLeastPixels)) {
    multiply_planes(whole, given);
    return true;
  }
  if (mostly_weights) return false;
  // Of Winograd's tiles, only the small ones are as exact as the direct sum.
  std::optional<Kernel> kernel = winograd(whole, for_one_run(), 2);
  // Both multiply alike, so ours gains only where much of the time goes on turning the images.
  if (!kernel && (channels < kFewChannels || whole.down.stride * whole.across.stride > 1))
    kernel = direct(whole, for_one_run(), {});
  if (!kernel) return false;
  with_packed(*kernel, given, filters, [&](const Operands& at) { run_on_planes(*kernel, at); });
  return true;
}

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
  with_packed(kernel, {data, weights, bias, nullptr, out}, filters, kernel.run);
}

void forward(const layers::Convolution& layer, const float* data, const float* weights,
             const float* bias, float* out) {
  if (!on_own_kernels(layer, {data, weights, bias, nullptr, out}))
    layers::forward(layer, data, weights, bias, out);
}

void forward(const layers::FullyConnected& layer, const float* data, const float* weights,
             const float* bias, float* out) {
  if (!library::yields() || layer.rows < kLeastProducts / (layer.features * layer.units))
    return layers::forward(layer, data, weights, bias, out);
  run_once(fully_connected(layer, for_one_run(), {}), data, weights, bias, layer.units, out);
}

}  // namespace mxnet::core::fused
