#include "kernels/layers/select.h"

#include <algorithm>
#include <utility>

#include "base/buffers.h"
#include "base/parallel.h"
#include "kernels/common/weighted.h"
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
constexpr Index kMostPadding = Index{1} << 22;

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
  // In one dimension a row is one pixel, and a dilation may reach far.
  const bool is_short = pad.size() == 1 && pad[0] * layer.data[1] <= kMostPadding;
  return (is_short || std::all_of(pad.begin(), pad.end(), is_small)) &&
         std::all_of(stride.begin(), stride.end(), is_small);
}

// The bounds are a separate pass, since oneDNN's ReLU and clip do not propagate NaN.
Kernel kernel_of(layers::Primitive primitive, micro::Bounds bounds, Index size) {
  const auto run = [layer = std::move(primitive.run), bounds, size](const Operands& at) {
    layer(static_cast<const float*>(at.data), at.weights, at.bias, static_cast<float*>(at.out));
    if (!is_bounded(bounds)) return;
    const Output out(static_cast<float*>(at.out), {size});
    activation_forward({Activation::kClip, bounds.low, bounds.high}, out, out);
  };
  Kernel kernel{primitive.name,
                {primitive.data_block},
                {primitive.out_block},
                std::move(primitive.packing),
                run};
  kernel.code_bytes = primitive.code_bytes;
  return kernel;
}

std::optional<Kernel> library_in_bfloat16(const layers::Convolution& layer, const Fusion& fusion) {
  std::optional<layers::Primitive> made = library().prepare_bfloat16(layer, fusion.sum);
  if (!made) return std::nullopt;
  made->run = [run = made->run, size = element_count(layer.data)](
                  const float* data, const float* weights, const float* bias, float* out) {
    const Buffer rounded = borrow(ceil_div(size, 2));
    for_each_block(size, 4 * kBlock, [&](Index first, Index count) {
      micro::kernels().bfloat16->narrow(1, count, data + first, 0, rounded.get() + first / 2, 0);
    });
    run(rounded.get(), weights, bias, out);
  };
  return kernel_of(std::move(*made), fusion.bounds, element_count(layer.out));
}

// The core has no bfloat16 kernel for AMX, and oneDNN has. A tile has 16 rows.
bool is_for_amx(const Fusion& fusion, Index rows, Index channels) {
  return fusion.bfloat16 && !fusion.int8 && simd::isa() == simd::Isa::kAmx && rows >= 8 &&
         channels >= kLeastGroup;
}

template <typename Run>
void with_packed(const Kernel& kernel, Operands at, Index filters, const Run& run) {
  const std::vector<float> zeros(static_cast<std::size_t>(at.bias != nullptr ? 0 : filters));
  const Buffer packed = kernel.packing.pack ? borrow(kernel.packing.floats) : nullptr;
  if (packed) kernel.packing.pack(std::exchange(at.weights, packed.get()), packed.get());
  if (at.bias == nullptr) at.bias = zeros.data();
  run(at);
}

bool is_int8(const Geometry& layer, const Fusion& fusion, Layout given) {
  return fusion.int8 && in_bytes(given.quant) &&
         layer.data.channels * layer.taps() <= kMostIntegerTerms;
}

Kernel by_direct(const Geometry& layer, const Fusion& fusion, Layout given) {
  if (is_int8(layer, fusion, given)) return direct(layer, fusion, given);
  if (!in_bfloat16(given.quant) || layer.data.channels % 2 != 0) given.quant = {};
  return direct(layer, in_floats(fusion), given);
}

Kernel ungrouped(const Geometry& layer, const Fusion& fusion, Layout given) {
  std::optional<Kernel> fewer = is_int8(layer, fusion, given)
                                    ? winograd_int8(layer, fusion, given.quant)
                                    : winograd(layer, fusion);
  return fewer ? *fewer : by_direct(layer, fusion, given);
}

// For the parts of a layer, whose data is NHWC.
Choose choosing(Kernel (*kernel)(const Geometry&, const Fusion&, Layout), const Fusion& fusion,
                QuantParams quant) {
  return [=, &fusion](const Geometry& part) {
    return kernel(part, fusion, {part.data.channels, quant});
  };
}

// The layers that only a plan runs on the core's kernels.
std::optional<Kernel> in_parts(const layers::Convolution& layer, const Fusion& fusion,
                               Layout given) {
  if (!fits_own_kernels(layer) || !(fusion.int8 || prefer_own_kernels())) return std::nullopt;
  const Index groups = layer.param.groups, channels = layer.weight[1],
              filters = layer.out[1] / groups;
  const Choose choose = choosing(ungrouped, fusion, given.quant);
  if (layer.data.size() > 4)
    return groups == 1 ? std::optional(by_slices(layer, choose)) : std::nullopt;
  const Geometry geometry(layer);
  if (groups == 1) {
    if (fusion.sum || 2 * filters > micro::kernels().lanes || geometry.across.stride != 1 ||
        geometry.across.kernel < 5 || channels < kFewChannels) {
      return std::nullopt;
    }
    Fusion terms = fusion;
    terms.bounds = micro::kUnbounded;
    terms.out = {};
    return by_taps(geometry, fusion.bounds, choosing(by_direct, terms, given.quant));
  }
  if (channels == filters && channels < kLeastGroup) {
    if (std::optional<Kernel> small = depthwise(geometry, channels, fusion)) return small;
  }
  if (std::min(channels, filters) < kFewChannels) return std::nullopt;
  return by_groups(geometry, groups, choose);
}

// Returns false where the library is as fast.
bool on_own_kernels(const layers::Convolution& layer, const Operands& given) {
  const Index channels = layer.data[1], filters = layer.out[1];
  const Index pixels = element_count(layer.out) / filters;
  if (!prefer_own_kernels() || layer.data.size() > 4 || !fits_own_kernels(layer) ||
      layer.param.groups != 1 ||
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

bool gains_from_int8(const ConvolutionParam& param, const Shape& weight, bool transposed) {
  if (weight.size() < 3) return false;
  if (transposed) return has_phases(param, weight);
  return param.groups == 1 ||
         (weight.size() <= 4 && std::min(weight[1], weight[0] / param.groups) >= kLeastGroup);
}

std::optional<Kernel> own_convolution(const layers::Convolution& layer, const Fusion& fusion,
                                      Layout given) {
  if (layer.data.size() > 4 || !fits_own_kernels(layer) || !(fusion.int8 || prefer_own_kernels()))
    return std::nullopt;
  const Index groups = layer.param.groups;
  if (groups == 1) return ungrouped(Geometry(layer), fusion, given);
  return groups == layer.data[1] && groups == layer.out[1] ? depthwise(Geometry(layer), 1, fusion)
                                                           : std::nullopt;
}

Kernel convolution(const layers::Convolution& layer, const Fusion& fusion, Layout given) {
  if (!fusion.int8 && prefer_own_kernels() && is_fully_connected(layer))
    return fully_connected({layer.data[0], layer.data[1], layer.out[1]}, fusion, {});
  std::optional<Kernel> chosen;
  if (is_for_amx(fusion, element_count(layer.out) / layer.out[1], layer.weight[1]))
    chosen = library_in_bfloat16(layer, fusion);
  if (!chosen) chosen = in_parts(layer, fusion, given);
  if (!chosen) chosen = own_convolution(layer, fusion, given);
  if (!chosen && fusion.bfloat16) chosen = library_in_bfloat16(layer, fusion);
  if (chosen) return *chosen;
  return kernel_of(library().prepare(layer, fusion.sum, given.block), fusion.bounds,
                   element_count(layer.out));
}

Kernel deconvolution(const layers::Convolution& layer, const Fusion& fusion, Layout given) {
  if (has_phases(layer.param, layer.weight) && fits_own_kernels(layer) &&
      (fusion.int8 || prefer_own_kernels())) {
    return by_phases(layer, choosing(by_direct, fusion, given.quant));
  }
  const auto run = [layer](const float* data, const float* weights, const float* bias, float* out) {
    library().backward(layer, data, nullptr, weights, out, nullptr);
    add_bias(split_at_axis("Deconvolution", 1, layer.data), bias, out);
  };
  const char* const name = layers::onednn_library() != nullptr ? "oneDNN" : "gemm";
  return kernel_of({name, 1, 1, {}, run}, fusion.bounds, element_count(layer.data));
}

Kernel fully_connected(const layers::FullyConnected& layer, const Fusion& fusion,
                       QuantParams given) {
  const Geometry geometry(layer);
  if (fusion.int8 && layer.features <= kMostIntegerTerms)
    return on_matrices(direct(geometry, fusion, {layer.features, given}));
  if (!prefer_own_kernels())
    return kernel_of(library().prepare(layer, fusion.sum), fusion.bounds, layer.rows * layer.units);
  if (is_for_amx(fusion, layer.rows, layer.features)) {
    const layers::Convolution pointwise{{{1}, {1}, {0}, 1},
                                        {1, layer.features, layer.rows},
                                        {layer.units, layer.features, 1},
                                        {1, layer.units, layer.rows}};
    if (const auto kernel = library_in_bfloat16(pointwise, fusion)) return on_matrices(*kernel);
  }
  // With more rows, hashing the weights to reuse their packed form is cheaper than transposing the
  // input and the output.
  const Index few = layer.features * layer.units / (layer.features + layer.units);
  if (!fusion.constant_weights && layer.rows <= few) return unpacked(layer, fusion);
  if (layer.rows == 1 && layer.features * layer.units > micro::cache_bytes() / 4 &&
      fusion.constant_weights && !fusion.bfloat16 && fusion.are_finite())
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
