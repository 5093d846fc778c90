#include "base/buffers.h"
#include "kernels/common/strided.h"
#include "kernels/conv/conv.h"
#include "kernels/gemm/panels.h"

namespace mxnet::core::kernels {
namespace {

// `inner` takes the weights as (filters, depth, channels, taps).
Packing depth_first(const Packing& inner, Index filters, Index channels, Index depth, Index taps) {
  const Index size = filters * channels * depth * taps;
  const auto swap = [=](Index outer, Index middle, const float* in, float* out) {
    Strided({filters, middle, outer, taps}, {outer * middle * taps, taps, middle * taps, 1})
        .gather_all(in, 4, size, out);
  };
  Packing packing{{kVolume, depth}, inner.floats};
  packing.form.insert(packing.form.end(), inner.form.begin(), inner.form.end());
  packing.pack = [=](const float* in, float* out) {
    const Buffer swapped = allocate(size);
    swap(channels, depth, in, swapped.get());
    inner.pack(swapped.get(), out);
  };
  if (!inner.unpack) return packing;
  packing.unpack = [=](const float* in, float* out) {
    const Buffer swapped = allocate(size);
    inner.unpack(in, swapped.get());
    swap(depth, channels, swapped.get(), out);
  };
  return packing;
}

// A window along the depth alone needs no copy. The slices of a sample are one tall image, in which
// its taps lie a slice's height apart.
Kernel along_depth(const Image& data, const Image& out, Index samples, const Window& deep,
                   const Choose& choose) {
  const auto tall = [=](const Image& image) {
    return Image{samples, image.rows() / samples, image.width, image.channels};
  };
  const Window down{deep.kernel, 1, deep.pad * data.height, deep.dilate * data.height};
  const Kernel one = choose({tall(data), tall(out), down, {}});
  Stage stage = *one.stage;
  stage.out = out;
  stage.reads_whole = true;
  Kernel kernel = kernel_of(one.name + " by slices", std::move(stage), one.packing);
  kernel.data.block = data.channels;
  return kernel;
}

}  // namespace

Kernel by_slices(const layers::Convolution& layer, const Choose& choose) {
  const ConvolutionParam& param = layer.param;
  const auto window = [&](std::size_t i) {
    return Window{layer.weight[i + 2], param.stride[i], param.pad[i], param.dilate[i]};
  };
  const Window deep = window(0);
  const Image data = Image::of(layer.data), out = Image::of(layer.out);
  const Geometry flat({out.samples, data.height, data.width, data.channels * deep.kernel}, out,
                      window(1), window(2));
  if (deep.kernel > 1 && deep.stride == 1 && flat.is_pointwise())
    return along_depth(data, out, layer.data[0], deep, choose);
  Kernel one = choose(flat);
  if (deep.kernel == 1 && deep.stride == 1 && deep.pad == 0) return one;
  Stage stage = *one.stage;
  stage.reads_whole = true;
  stage.run = [=, inner = one.stage, depth = layer.data[2], out_depth = layer.out[2]](
                  const Operands& all, const Part& part) {
    const Index pixel = data.channels * element_bytes(inner->data_quant);
    const Index row_bytes = inner->data_row_bytes();
    const std::vector<char> zeros(
        static_cast<std::size_t>(pixel),
        static_cast<char>(static_cast<int>(inner->data_quant.zero_point)));
    inner->for_each_chunk(all, part, [&](Operands at, Part chunk) {
      const Range read = inner->reads(chunk.rows);
      const Buffer copy = borrow(floats_for(read.size() * row_bytes));
      for (Index row = read.first; row < read.end; ++row) {
        const Index slice = row / data.height;
        for (Index tap = 0; tap < deep.kernel; ++tap) {
          const Index z = deep.start(slice % out_depth) + tap * deep.dilate;
          const Index from = (slice / out_depth * depth + z) * data.height + row % data.height;
          const bool inside = z >= 0 && z < depth;
          copy_bytes(data.width, pixel,
                     inside ? byte_offset(at.data, from * data.width * pixel) : zeros.data(),
                     inside ? pixel : 0,
                     byte_offset(copy.get(), (row - read.first) * row_bytes + tap * pixel),
                     deep.kernel * pixel);
        }
      }
      at.data = copy.get();
      chunk.data_first = read.first;
      inner->run(at, chunk);
    });
  };
  Kernel kernel =
      kernel_of(one.name + " by slices", std::move(stage),
                depth_first(one.packing, out.channels, data.channels, deep.kernel, flat.taps()));
  kernel.data.block = data.channels;
  return kernel;
}

}  // namespace mxnet::core::kernels
