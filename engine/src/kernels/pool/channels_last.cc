#include <algorithm>

#include "base/buffers.h"
#include "base/simd.h"
#include "fused/own.h"

namespace mxnet::core::fused {
namespace {

// What of a window is within the data.
Range inside(const Window& window, Index output, Index extent) {
  const Index start = window.start(output);
  return {std::clamp<Index>(start, 0, extent), std::clamp<Index>(start + window.kernel, 0, extent)};
}

// Along one axis. A window that is wholly outside the data has the sum 0, whatever this is.
Index divisor(const PoolingParam& param, const Window& window, Index output, Index extent) {
  if (param.type != PoolingParam::kAverage) return 1;
  const Index padded = std::min(window.kernel, extent + window.pad - window.start(output));
  return std::max<Index>(1,
                         param.count_include_pad ? padded : inside(window, output, extent).size());
}

// Of `lines` runs of `count` bytes, which start `step` apart.
void largest_bytes(const std::uint8_t* in, Index lines, Index step, Index count,
                   std::uint8_t* out) {
  if (lines <= 0) return void(std::fill_n(out, count, 0));
  // Three at a time, of which some may be the same.
  for (Index line = 0; line == 0 || line + 1 < lines; line += 2) {
    const std::uint8_t *a = line == 0 ? in : out, *b = in + std::min(line + 1, lines - 1) * step,
                       *c = in + std::min(line + 2, lines - 1) * step;
    EACH_APART for (Index i = 0; i < count; ++i) out[i] = std::max(std::max(a[i], b[i]), c[i]);
  }
}

// The maximum of bytes that keep their grid needs no floats. It goes down, and then across.
void pool_bytes(const tiles::Windows& work, const Window& across, std::uint8_t* columns) {
  simd::run([=] {
    const Index channels = work.channels;
    largest_bytes(static_cast<const std::uint8_t*>(work.in.data), work.height, work.in.row,
                  work.across.in * channels, columns);
    for (Index x = 0; x < work.across.out; ++x) {
      const Range some = inside(across, x, work.across.in);
      largest_bytes(columns + some.first * channels, some.size(), channels, channels,
                    static_cast<std::uint8_t*>(work.out.data) + x * channels);
    }
  });
}

// Windows that overlap share the sums of their columns, which are exact in 16 bits.
constexpr Index kMostSummedRows = 128;

// `columns` has room for two rows.
tiles::Windows summed_down(tiles::Windows work, float* columns) {
  simd::run([=] {
    const Index count = work.across.in * work.channels;
    auto* const sums = reinterpret_cast<std::int16_t*>(columns + count);
    const auto zeros =
        static_cast<std::int16_t>(work.height * static_cast<Index>(work.in.grid.zero));
    std::fill_n(sums, count, static_cast<std::int16_t>(-zeros));
    for (Index y = 0; y < work.height; ++y) {
      const auto* row = static_cast<const std::uint8_t*>(work.in.data) + y * work.in.row;
      EACH_APART for (Index i = 0; i < count; ++i) {
        sums[i] = static_cast<std::int16_t>(sums[i] + row[i]);
      }
    }
    const float step = work.in.grid.step;
    EACH_APART for (Index i = 0; i < count; ++i) columns[i] = static_cast<float>(sums[i]) * step;
  });
  work.in = {columns, 0, {}};
  work.height = 1;
  return work;
}

}  // namespace

std::optional<Kernel> pooling(const PoolingParam& param, const Shape& data, const Shape& out,
                              Grid from, Grid to) {
  if (param.type == PoolingParam::kLp || param.convention == PoolingParam::kSame || data.size() > 4)
    return std::nullopt;
  const Image in = Image::of(data), result = Image::of(out);
  const auto window = [&](bool across) {
    return param.global ? Window{across ? in.width : in.height}
                        : Window::of(across, param.kernel, param.stride, param.pad);
  };
  const Window down = window(false), across = window(true);
  Stage stage{in, result, down, from, {}, to};
  stage.row_cycles = result.width * divided_up(in.channels, tiles::best().lanes) *
                     (std::min(down.kernel, in.height) * std::min(across.kernel, in.width) + 4);
  stage.run = [=](const Operands& at, const Part& part) {
    const bool sums = param.type != PoolingParam::kMax;
    const bool bytes = !sums && same_bytes(from, to);
    std::vector<std::uint8_t> columns(static_cast<std::size_t>(bytes ? in.row_size() : 0));
    const bool shares = sums && in_bytes(from) && down.kernel <= kMostSummedRows &&
                        across.stride < across.kernel && result.width > 1;
    const Buffer scratch = shares ? borrow(2 * in.row_size()) : nullptr;
    std::vector<float> factors(static_cast<std::size_t>(sums ? result.width : 0));
    for (Index row = part.rows.first, latest = 0; row < part.rows.end; ++row) {
      const Index height = divisor(param, down, row % result.height, in.height);
      for (Index x = 0; sums && height != latest && x < result.width; ++x)
        factors.data()[x] = 1 / static_cast<float>(height * divisor(param, across, x, in.width));
      latest = height;
      const Range rows = inside(down, row % result.height, in.height);
      const Index first = row / result.height * in.height + rows.first - part.data_first;
      const Index place = (row - part.rows.first) * result.row_size();
      const tiles::Windows work{
          {moved(at.data, first * in.row_size() * element_bytes(from)), in.row_size(), from},
          rows.size(),
          {in.width, result.width, across.kernel, across.stride, across.pad},
          in.channels,
          tiles::kUnbounded,
          {moved(at.out, place * element_bytes(to)), 0, to}};
      if (bytes) {
        pool_bytes(work, across, columns.data());
      } else {
        tiles::best().pool(shares ? summed_down(work, scratch.get()) : work,
                           sums ? factors.data() : nullptr);
      }
    }
  };
  return kernel_of("", std::move(stage));
}

}  // namespace mxnet::core::fused
