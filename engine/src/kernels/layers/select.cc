#include "kernels/layers/select.h"

#include <algorithm>
#include <utility>

#include "base/buffers.h"
#include "base/parallel.h"
#include "kernels/conv/conv.h"
#include "kernels/conv/planes.h"
#include "kernels/gemm/few_rows.h"
#include "kernels/gemm/gemm.h"
#include "kernels/layers/gemm_library.h"

namespace mxnet::core::kernels {
namespace {

// The fewest multiply-adds that amortise creating a kernel, and pixels that amortise packing.
constexpr Index kLeastProducts = Index{1} << 23;
constexpr Index kLeastPixels = 96;
constexpr Index kFewChannels = 8;

// A matrix is row-major, whichever of its axes a stage takes for the channels.
Kernel on_matrices(Kernel kernel) {
  kernel.data.block = kernel.out.block = 1;
  return kernel;
}

Fusion in_floats(Fusion fusion) {
  fusion.int8 = false;
  return fusion;
}

// Whether the input is 1 x 1, as at the end of a network or in squeeze-and-excitation.
bool is_fully_connected(const layers::Convolution& layer) {
  const Shape& pad = layer.param.pad;
  return layer.param.groups == 1 && element_count(layer.data) == layer.data[0] * layer.data[1] &&
         std::all_of(pad.begin(), pad.end(), [](Index size) { return size == 0; });
}

// The core's kernels copy the padding and the rows that a stride skips, so both must be small.
bool fits_own_kernels(const layers::Convolution& layer) {
  const auto is_small = [](Index value) { return value <= 128; };
  const Shape &pad = layer.param.pad, &stride = layer.param.stride;
  return layer.data.size() <= 4 && std::all_of(pad.begin(), pad.end(), is_small) &&
         std::all_of(stride.begin(), stride.end(), is_small);
}

// The activation is a separate pass, since oneDNN's ReLU and clip do not propagate NaN.
Kernel kernel_of(layers::Primitive primitive, const Activation& activation, Index size) {
  const auto run = [layer = std::move(primitive.run), activation, size](const Operands& at) {
    layer(static_cast<const float*>(at.data), at.weights, at.bias, static_cast<float*>(at.out));
    if (activation.kind == Activation::kIdentity) return;
    const Output out(static_cast<float*>(at.out), {size});
    activation_forward(activation, out, out);
  };
  Kernel kernel{primitive.name,
                {primitive.data_block},
                {primitive.out_block},
                std::move(primitive.packing),
                run};
  kernel.code_bytes = primitive.code_bytes;
  return kernel;
}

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
  if (!prefer_own_kernels() || !fits_own_kernels(layer) || layer.param.groups != 1 ||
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
  // Only F(2 x 2) is as accurate as direct convolution.
  std::optional<Kernel> kernel = winograd(whole, for_one_run(), 2);
  // The GEMMs are equally fast, so ours wins only where layout conversion takes much of the time.
  if (!kernel && (channels < kFewChannels || whole.down.stride * whole.across.stride > 1))
    kernel = direct(whole, for_one_run(), {});
  if (!kernel) return false;
  with_packed(*kernel, given, filters, [&](const Operands& at) { run_on_planes(*kernel, at); });
  return true;
}

}  // namespace

const layers::Library& library() {
  return layers::onednn_library() != nullptr ? *layers::onednn_library() : gemm_library();
}

Move reorder(const Shape& shape, Index from, Index to) {
  const Index channels = shape[1], pixels = element_count(shape) / shape[0] / channels;
  if (std::min(from, to) != 1 || std::max(from, to) != channels)
    return library().reorder(shape, from, to);
  return [=, samples = shape[0]](const float* in, float* out) {
    constexpr Index kPixels = 64;
    const Index each = ceil_div(pixels, kPixels);
    for_each_block(
        samples * each, items_per_task(kPixels * channels), [&](Index first, Index count) {
          for (Index i = first; i < first + count; ++i) {
            const Index sample = i / each * pixels * channels, pixel = i % each * kPixels;
            const Index size = std::min(kPixels, pixels - pixel);
            const Index planar = sample + pixel, last = sample + pixel * channels;
            from == 1 ? interleave(in + planar, pixels, channels, size, out + last)
                      : micro::kernels().transpose(size, channels, in + last, channels,
                                                   out + planar, pixels);
          }
        });
  };
}

std::optional<Kernel> own_convolution(const layers::Convolution& layer, const Fusion& fusion,
                                      Layout given) {
  if (!fits_own_kernels(layer) || !(fusion.int8 || prefer_own_kernels())) return std::nullopt;
  const Index groups = layer.param.groups;
  const Geometry geometry(layer);
  if (groups != 1) {
    return groups == layer.data[1] && groups == layer.out[1] ? depthwise(geometry, fusion)
                                                             : std::nullopt;
  }
  if (fusion.int8 && in_bytes(given.quant) &&
      layer.weight[1] * geometry.taps() <= kMostIntegerTerms) {
    if (std::optional<Kernel> fewer = winograd_int8(geometry, fusion, given.quant)) return fewer;
    return direct(geometry, fusion, given);
  }
  if (std::optional<Kernel> fewer = winograd(geometry, fusion)) return fewer;
  return direct(geometry, in_floats(fusion), {given.block});
}

Kernel convolution(const layers::Convolution& layer, const Fusion& fusion, Layout given) {
  if (!fusion.int8 && prefer_own_kernels() && is_fully_connected(layer))
    return fully_connected({layer.data[0], layer.data[1], layer.out[1]}, fusion, {});
  if (std::optional<Kernel> own = own_convolution(layer, fusion, given)) return *own;
  return kernel_of(library().prepare(layer, fusion.sum, given.block), fusion.activation,
                   element_count(layer.out));
}

Kernel fully_connected(const layers::FullyConnected& layer, const Fusion& fusion,
                       QuantParams given) {
  const Geometry geometry(layer);
  if (fusion.int8 && layer.features <= kMostIntegerTerms)
    return on_matrices(direct(geometry, fusion, {layer.features, given}));
  if (!prefer_own_kernels())
    return kernel_of(library().prepare(layer, fusion.sum), fusion.activation,
                     layer.rows * layer.units);
  // With more rows, hashing the weights to reuse their packed form is cheaper than transposing the
  // input and the output.
  const Index few = layer.features * layer.units / (layer.features + layer.units);
  if (!fusion.constant_weights && layer.rows <= few) return unpacked(layer, fusion);
  if (layer.rows == 1 && layer.features * layer.units > micro::cache_bytes() / 4 &&
      fusion.constant_weights && fusion.are_finite())
    return sparse_gemv(layer, fusion);
  return on_matrices(direct(geometry, in_floats(fusion), {layer.features}));
}

Fusion for_one_run(bool transposed_weights) {
  Fusion fusion;
  fusion.constant_weights = false;
  fusion.once = true;
  fusion.transposed_weights = transposed_weights;
  return fusion;
}

void run_once(const Kernel& kernel, const float* data, const float* weights, const float* bias,
              Index filters, float* out) {
  with_packed(kernel, {data, weights, bias, nullptr, out}, filters, kernel.run);
}

void forward(const layers::Convolution& layer, const float* data, const float* weights,
             const float* bias, float* out) {
  if (!on_own_kernels(layer, {data, weights, bias, nullptr, out}))
    library().forward(layer, data, weights, bias, out);
}

void forward(const layers::FullyConnected& layer, const float* data, const float* weights,
             const float* bias, float* out) {
  if (!prefer_own_kernels() || layer.rows < kLeastProducts / (layer.features * layer.units))
    return library().forward(layer, data, weights, bias, out);
  run_once(fully_connected(layer, for_one_run(), {}), data, weights, bias, layer.units, out);
}

}  // namespace mxnet::core::kernels
