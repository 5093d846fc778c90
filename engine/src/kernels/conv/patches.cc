#include "kernels/conv/patches.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace mxnet::core::kernels {

QuantParams quant_params_for(micro::Bounds range) {
  const float low = std::min(range.low, 0.0F), high = std::max(range.high, 0.0F);
  const float step = std::max(high / 255 - low / 255, 1e-30F);
  return {step, std::rint(-low / step)};
}

Patches::Patches(const Geometry& layer, const micro::IntegerKernels* integers, Layout given)
    : layer_(layer),
      given_(given),
      element_(integers != nullptr ? 4 / integers->per_word : 4),
      int8_(integers != nullptr),
      pixel_bytes_(layer.data.channels * element_) {
  const Window &down = layer.down, &across = layer.across;
  const Index run_taps = across.dilate == 1 ? across.kernel : 1;
  // Also copy if a run is not whole words, since its last word could be read past the input's end.
  copies_ = down.pad != 0 || across.pad != 0 || given.block != layer.data.channels ||
            element_ != element_bytes(given.quant) || run_taps * pixel_bytes_ % 4 != 0;
  row_bytes_ = (layer.data.width + 2 * across.pad) * pixel_bytes_;
  for (Index y = 0; y < down.kernel; ++y) {
    for (Index x = 0; x < across.kernel; x += run_taps)
      runs_.push_back(y * down.dilate * row_bytes_ + x * across.dilate * pixel_bytes_);
  }
}

Patches::Scratch Patches::scratch_for(Index rows) const {
  const Index samples = std::min(rows, ceil_div(rows, layer_.out.height) + 1);
  const Index read = (rows - samples) * layer_.down.stride +
                     samples * std::max(layer_.down.extent(), layer_.down.stride);
  return {copies_ ? borrow(floats_for(read * row_bytes_) + 1) : nullptr, {}, {}};
}

void Patches::pad(char* to, Index pixels) const {
  const Index count = pixels * layer_.data.channels;
  const auto zero = static_cast<std::uint8_t>(given_.quant.zero_point);
  if (element_ == 2) {
    std::fill_n(reinterpret_cast<std::int16_t*>(to), count, std::int16_t{zero});
  } else {
    std::fill_n(reinterpret_cast<std::uint8_t*>(to), count * element_, zero);
  }
}

void Patches::copy_row(const void* data, Index row, Index data_first, char* to,
                       Scratch& scratch) const {
  const micro::Kernels& kernels = micro::kernels();
  const auto [samples, height, width, channels] = layer_.data;
  const Index size = width * channels;
  if (given_.block != channels) {
    const float* planes =
        static_cast<const float*>(data) + row / height * height * size + row % height * width;
    return interleave(planes, height * width, channels, width, reinterpret_cast<float*>(to));
  }
  const char* from = byte_offset(data, (row - data_first) * size * element_bytes(given_.quant));
  if (int8_ && !in_bytes(given_.quant)) {
    // A row that is not finite gets a NaN scale, and so NaN results.
    const QuantParams quant = scratch.quants.emplace_back(
        quant_params_for(kernels.range(reinterpret_cast<const float*>(from), size)));
    std::vector<char> narrow(static_cast<std::size_t>(element_ == 1 ? 0 : size));
    kernels.map({1,
                 size,
                 {from, 0, {}},
                 nullptr,
                 nullptr,
                 nullptr,
                 micro::kUnbounded,
                 {element_ == 1 ? to : narrow.data(), 0, quant}});
    if (element_ == 1) return;
    return kernels.widen(reinterpret_cast<const std::uint8_t*>(narrow.data()), size,
                         reinterpret_cast<std::int16_t*>(to));
  }
  if (element_ != 2) return void(std::copy_n(from, size * element_, to));
  kernels.widen(reinterpret_cast<const std::uint8_t*>(from), size,
                reinterpret_cast<std::int16_t*>(to));
}

void Patches::describe_input(const void* data, Index data_first, Range rows, Scratch& scratch,
                             micro::Product& product) const {
  const Window &down = layer_.down, &across = layer_.across;
  const Image &in = layer_.data, &out = layer_.out;
  product.rows = rows.size() * out.width;
  product.a_step = 4;
  product.runs = runs_.data();
  product.run_count = static_cast<Index>(runs_.size());
  product.starts = nullptr;
  if (!copies_ && in.height == out.height && in.width == out.width) {
    product.a = byte_offset(data, (rows.first - data_first) * row_bytes_);
    product.a_row = pixel_bytes_;
    return;
  }
  scratch.quants.clear();
  scratch.starts.resize(static_cast<std::size_t>(product.rows));
  Index* start = scratch.starts.data();
  char* const copy = reinterpret_cast<char*>(scratch.copy.get());
  Index copied = 0;
  for (Index row = rows.first; row < rows.end;) {
    const Index sample = row / out.height, top = row % out.height;
    const Index count = std::min(out.height - top, rows.end - row);
    Index first =
        copies_ ? copied : (sample * in.height + down.start(top) - data_first) * row_bytes_;
    const Index end = copies_ ? down.start(top + count - 1) + down.extent() : 0;
    for (Index y = down.start(top); copies_ && y < end; ++y, copied += row_bytes_) {
      if (y < 0 || y >= in.height) {
        pad(copy + copied, in.width + 2 * across.pad);
        continue;
      }
      pad(copy + copied, across.pad);
      copy_row(data, sample * in.height + y, data_first, copy + copied + across.pad * pixel_bytes_,
               scratch);
      pad(copy + copied + (across.pad + in.width) * pixel_bytes_, across.pad);
    }
    for (Index y = 0; y < count; ++y, first += down.stride * row_bytes_) {
      for (Index x = 0; x < out.width; ++x) *start++ = first + x * across.stride * pixel_bytes_;
    }
    row += count;
  }
  product.a = copies_ ? copy : static_cast<const char*>(data);
  product.starts = scratch.starts.data();
}

Buffer gather(Index words, micro::Product& product) {
  const Index side = micro::kernels().integers.side;
  // A stride of an odd number of cache lines spreads the rows over all cache sets.
  const Index row = (words / side | 1) * side;
  // Tile padding may stay uninitialised: it meets zero weights, or gives sums that are never read.
  Buffer memory = borrow(ceil_div(product.rows, side) * side * row);
  char* const matrix = reinterpret_cast<char*>(memory.get());
  micro::kernels().integers.unit->gather(product, matrix, row * 4);
  product.a = matrix;
  product.a_row = row * 4;
  product.starts = nullptr;
  product.depth = words;
  return memory;
}

}  // namespace mxnet::core::kernels
