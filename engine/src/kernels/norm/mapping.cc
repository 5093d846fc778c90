#include "kernels/norm/mapping.h"

namespace mxnet::core::kernels {
namespace {

// Maps one input of `columns` columns into the output, starting at column `first`.
void map_part(micro::Source in, Index rows, Index columns, const float* weights, Index first,
              micro::Bounds bounds, micro::Target out) {
  if (weights == nullptr && same_bytes(in.quant, out.quant) && !is_bounded(bounds))
    return copy_bytes(rows, columns, in.data, in.row, byte_offset(out.data, first), out.row);
  const auto vector = [&](Index i) { return weights ? weights + i * out.row + first : nullptr; };
  micro::kernels().map(
      {rows,
       columns,
       in,
       vector(0),
       vector(1),
       vector(2),
       bounds,
       {byte_offset(out.data, first * element_bytes(out.quant)), out.row, out.quant}});
}

Stage stage_for(const Image& image, QuantParams from, QuantParams to) {
  Stage stage{image, image, {}, from, {}, to};
  stage.row_cycles = ceil_div(image.row_size(), micro::kernels().lanes) * 3;
  return stage;
}

}  // namespace

Kernel mapping(const Shape& shape, Layout from, const Activation& activation, QuantParams to) {
  const bool is_image = shape.size() >= 3 && shape.size() <= 5 && from.block == shape[1];
  const Index last = shape.empty() ? 1 : shape.back();
  const Image image = is_image ? Image::of(shape) : Image{1, element_count(shape) / last, 1, last};
  const micro::Bounds bounds = bounds_of(activation);
  Stage stage = stage_for(image, from.quant, to);
  stage.run = [=](const Operands& at, const Part& part) {
    const Index size = part.rows.size() * image.row_size();
    const Index columns = at.weights != nullptr ? image.channels : size;
    const Index skipped = (part.rows.first - part.data_first) * image.row_size();
    map_part({byte_offset(at.data, skipped * element_bytes(from.quant)), columns, from.quant},
             size / columns, columns, at.weights, 0, bounds, {at.out, columns, to});
  };
  Kernel kernel = kernel_of("", std::move(stage));
  kernel.data.block = kernel.out.block = from.block;
  return kernel;
}

Kernel joining(const Shape& whole, const std::vector<Layout>& parts, const Activation& activation,
               QuantParams to) {
  const Image image = Image::of(whole);
  const micro::Bounds bounds = bounds_of(activation);
  Stage stage = stage_for(image, {}, to);
  stage.reads_whole = true;
  stage.run = [=](const Operands& at, const Part& part) {
    // Block the pixels so that the output stays in cache while each input writes its channels.
    const Index step = ceil_div(Index{16} << 10, image.channels),
                count = part.rows.size() * image.width;
    for (Index done = 0; done < count; done += step) {
      const auto* data = static_cast<const void* const*>(at.data);
      const Index pixel = part.rows.first * image.width + done,
                  pixels = std::min(step, count - done);
      void* out = byte_offset(at.out, done * image.channels * element_bytes(to));
      Index first = 0;
      for (const auto& [channels, from] : parts) {
        map_part({byte_offset(*data++, pixel * channels * element_bytes(from)), channels, from},
                 pixels, channels, at.weights, first, bounds, {out, image.channels, to});
        first += channels;
      }
    }
  };
  return kernel_of("", std::move(stage));
}

}  // namespace mxnet::core::kernels
