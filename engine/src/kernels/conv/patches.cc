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

Patches::Patches(const Geometry& layer, const micro::IntegerKernels* integers, FloatFactors floats,
                 Layout given)
    : layer_(layer),
      given_(given),
      element_(integers != nullptr          ? 4 / integers->per_word
               : floats.narrow() != nullptr ? 2
                                            : 4),
      int8_(integers != nullptr),
      narrow_(floats.narrow()),
      pixel_bytes_(int8_ ? layer.data.channels * element_ : 4 * floats.words(layer.data.channels)) {
  const Window &down = layer.down, &across = layer.across;
  const Index run_taps = across.dilate == 1 ? across.kernel : 1;
  const auto overhang = [](const Window& window, Index out, Index in) {
    return std::max<Index>(0, window.start(out - 1) + window.extent() - in);
  };
  right_pad_ = overhang(across, layer.out.width, layer.data.width);
  // Also copy if a run is not whole words, since its last word could be read past the input's end.
  always_copies_ = across.pad + right_pad_ != 0 || given.block != layer.data.channels ||
                   element_ != element_bytes(given.quant) || run_taps * pixel_bytes_ % 4 != 0;
  copies_ = always_copies_ || down.pad + overhang(down, layer.out.height, layer.data.height) != 0;
  row_bytes_ = (across.pad + layer.data.width + right_pad_) * pixel_bytes_;
  for (Index y = 0; y < down.kernel; ++y) {
    for (Index x = 0; x < across.kernel; x += run_taps)
      runs_.push_back(y * down.dilate * row_bytes_ + x * across.dilate * pixel_bytes_);
  }
}

Patches::Scratch Patches::scratch_for(Index rows) const {
  const Index samples = std::min(rows, ceil_div(rows, layer_.out.height) + 1);
  const Index read = (rows - samples) * layer_.down.stride +
                     samples * std::max(layer_.down.extent(), layer_.down.stride);
  return {copies_ ? borrow(floats_for(read * row_bytes_) + 1) : nullptr};
}

void Patches::pad(char* to, Index pixels) const {
  const auto zero = static_cast<std::uint8_t>(given_.quant.zero_point);
  if (element_ == 2) {
    std::fill_n(reinterpret_cast<std::int16_t*>(to), pixels * pixel_bytes_ / 2, std::int16_t{zero});
  } else {
    std::fill_n(reinterpret_cast<std::uint8_t*>(to), pixels * pixel_bytes_, zero);
  }
}

// The pixels start with a row, and are all of one sample.
void Patches::copy_pixels(const void* data, Index row, Index data_first, Index pixels, char* to,
                          Scratch& scratch) const {
  const micro::Kernels& kernels = micro::kernels();
  const auto [samples, height, width, channels] = layer_.data;
  const Index size = pixels * channels;
  const char* from =
      byte_offset(data, (row - data_first) * width * channels * element_bytes(given_.quant));
  if (given_.block != channels) {
    const float* planes =
        static_cast<const float*>(data) + (row / height * height * channels + row % height) * width;
    if (narrow_ == nullptr)
      return interleave(planes, height * width, channels, pixels, reinterpret_cast<float*>(to));
    scratch.floats.resize(static_cast<std::size_t>(size));
    interleave(planes, height * width, channels, pixels, scratch.floats.data());
    from = byte_offset(scratch.floats.data(), 0);
  }
  if (narrow_ != nullptr && !in_bfloat16(given_.quant)) {
    return narrow_->narrow(pixels, channels, reinterpret_cast<const float*>(from), channels,
                           reinterpret_cast<float*>(to), pixel_bytes_ / 4);
  }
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
  if (element_ == element_bytes(given_.quant)) return void(std::copy_n(from, size * element_, to));
  kernels.widen(reinterpret_cast<const std::uint8_t*>(from), size,
                reinterpret_cast<std::int16_t*>(to));
}

// The rows are counted within the sample, and may be in its padding.
void Patches::copy_rows(const void* data, Index data_first, Index sample, Range rows, char* to,
                        Scratch& scratch) const {
  const Image& in = layer_.data;
  const Index left_pad = layer_.across.pad, width = left_pad + in.width + right_pad_;
  const bool together = width == in.width && (!int8_ || in_bytes(given_.quant));
  for (Index y = rows.first, count = 0; y < rows.end; y += count, to += count * row_bytes_) {
    if (y < 0 || y >= in.height) {
      count = (y < 0 ? std::min<Index>(0, rows.end) : rows.end) - y;
      pad(to, count * width);
      continue;
    }
    count = together ? std::min(rows.end, in.height) - y : 1;
    pad(to, left_pad);
    copy_pixels(data, sample * in.height + y, data_first, count * in.width,
                to + left_pad * pixel_bytes_, scratch);
    pad(to + (left_pad + in.width) * pixel_bytes_, right_pad_);
  }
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
  const Index first_top = rows.first % out.height, last_top = first_top + rows.size() - 1;
  const bool is_inside = down.start(first_top) >= 0 && last_top < out.height &&
                         down.start(last_top) + down.extent() <= in.height;
  const bool copies = always_copies_ || (copies_ && !is_inside);
  for (Index row = rows.first; row < rows.end;) {
    const Index sample = row / out.height, top = row % out.height;
    const Index count = std::min(out.height - top, rows.end - row);
    Index first =
        copies ? copied : (sample * in.height + down.start(top) - data_first) * row_bytes_;
    if (copies) {
      // With a wide dilation, each tap reads its own rows, and those between stay unwritten.
      const Index span = (count - 1) * down.stride + 1, all = span + down.extent() - 1;
      const Index pieces = down.dilate > span ? down.kernel : 1;
      for (Index i = 0, y = down.start(top); i < pieces; ++i, y += down.dilate) {
        copy_rows(data, data_first, sample, {y, y + (pieces > 1 ? span : all)},
                  copy + copied + i * down.dilate * row_bytes_, scratch);
      }
      copied += all * row_bytes_;
    }
    for (Index y = 0; y < count; ++y, first += down.stride * row_bytes_) {
      for (Index x = 0; x < out.width; ++x) *start++ = first + x * across.stride * pixel_bytes_;
    }
    row += count;
  }
  product.a = copies ? copy : static_cast<const char*>(data);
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
