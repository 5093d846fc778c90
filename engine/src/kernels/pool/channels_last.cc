#include <algorithm>
#include <utility>

#include "base/buffers.h"
#include "base/parallel.h"
#include "kernels/pool/channels_last.h"
#include "simd/loops.h"

namespace mxnet::core::kernels {
namespace {

// The elementwise maximum of `lines` rows of `count` bytes, with a row stride of `step`.
void largest_bytes(const std::uint8_t* in, Index lines, Index step, Index count,
                   std::uint8_t* out) {
  if (lines <= 0) return void(std::fill_n(out, count, 0));
  // Three at a time, of which some may be the same.
  for (Index line = 0; line == 0 || line + 1 < lines; line += 2) {
    const std::uint8_t *a = line == 0 ? in : out, *b = in + std::min(line + 1, lines - 1) * step,
                       *c = in + std::min(line + 2, lines - 1) * step;
    INDEPENDENT_ITERATIONS for (Index i = 0; i < count; ++i) out[i] =
        std::max(std::max(a[i], b[i]), c[i]);
  }
}

// Max pooling directly on uint8, when the scale and zero point do not change. Vertical pass first.
void pool_bytes(const micro::Windows& work, std::uint8_t* columns) {
  simd::run([=] {
    const Index channels = work.channels;
    largest_bytes(static_cast<const std::uint8_t*>(work.in.data), work.height, work.in.row,
                  work.across.in * channels, columns);
    for (Index x = 0; x < work.across.out; ++x) {
      const Range some = inside(work.across, x);
      largest_bytes(columns + some.first * channels, some.size(), channels, channels,
                    static_cast<std::uint8_t*>(work.out.data) + x * channels);
    }
  });
}

// Overlapping windows share their column sums, which fit int16 up to this many rows.
constexpr Index kMostSummedRows = 128;

// `columns` has room for two rows.
micro::Windows summed_down(micro::Windows work, float* columns) {
  simd::run([=] {
    const Index count = work.across.in * work.channels;
    auto* const sums = reinterpret_cast<std::int16_t*>(columns + count);
    const auto zeros =
        static_cast<std::int16_t>(work.height * static_cast<Index>(work.in.quant.zero_point));
    std::fill_n(sums, count, static_cast<std::int16_t>(-zeros));
    for (Index y = 0; y < work.height; ++y) {
      const auto* row = static_cast<const std::uint8_t*>(work.in.data) + y * work.in.row;
      INDEPENDENT_ITERATIONS for (Index i = 0; i < count; ++i) {
        sums[i] = static_cast<std::int16_t>(sums[i] + row[i]);
      }
    }
    const float step = work.in.quant.scale;
    INDEPENDENT_ITERATIONS for (Index i = 0; i < count; ++i) columns[i] =
        static_cast<float>(sums[i]) * step;
  });
  work.in = {columns, 0, {}};
  work.height = 1;
  return work;
}

}  // namespace

void pool_rows(const PoolingParam& param, const PoolingShape& shape, Range rows, Index data_first,
               micro::Source data, micro::Target out) {
  const auto [down, across, channels] = shape;
  const bool sums = param.type != PoolingParam::kMax;
  const bool bytes = !sums && same_bytes(data.quant, out.quant);
  std::vector<std::uint8_t> columns(static_cast<std::size_t>(bytes ? data.row : 0));
  const bool shares = sums && in_bytes(data.quant) && down.kernel <= kMostSummedRows &&
                      across.stride < across.kernel && across.out > 1;
  const Buffer scratch = shares ? borrow(2 * data.row) : nullptr;
  std::vector<float> factors(static_cast<std::size_t>(sums ? across.out : 0));
  for (Index row = rows.first, latest = 0; row < rows.end; ++row) {
    const Index sample = row / down.out, y = row - sample * down.out;
    const Index height = divisor(param, down, y);
    for (Index x = 0; sums && height != latest && x < across.out; ++x)
      factors.data()[x] = 1 / static_cast<float>(height * divisor(param, across, x));
    latest = height;
    const Range read = inside(down, y);
    const Index from = (sample * down.in + read.first - data_first) * data.row;
    const Index to = (row - rows.first) * out.row;
    const micro::Windows work{
        {byte_offset(data.data, from * element_bytes(data.quant)), data.row, data.quant},
        read.size(),
        across,
        channels,
        micro::kUnbounded,
        {byte_offset(out.data, to * element_bytes(out.quant)), 0, out.quant}};
    if (bytes) {
      pool_bytes(work, columns.data());
    } else {
      micro::kernels().pool(shares ? summed_down(work, scratch.get()) : work,
                            sums ? factors.data() : nullptr);
    }
  }
}

namespace {

Kernel in_one_pass(const PoolingParam& param, const Shape& data, const Shape& out, QuantParams from,
                   QuantParams to) {
  const Image in = Image::of(data), result = Image::of(out);
  const auto window = [&](bool across) {
    return param.global ? Window{across ? in.width : in.height}
                        : Window::of(across, param.kernel, param.stride, param.pad);
  };
  const Window down = window(false), across = window(true);
  const PoolingShape shape{{in.height, result.height, down.kernel, down.stride, down.pad},
                           {in.width, result.width, across.kernel, across.stride, across.pad},
                           in.channels};
  Stage stage{in, result, down, from, {}, to};
  stage.row_cycles = result.width * ceil_div(in.channels, micro::kernels().lanes) *
                     (std::min(down.kernel, in.height) * std::min(across.kernel, in.width) + 4);
  stage.run = [=](const Operands& at, const Part& part) {
    pool_rows(param, shape, part.rows, part.data_first, {at.data, in.row_size(), from},
              {at.out, result.row_size(), to});
  };
  return kernel_of("", std::move(stage));
}

// Pooling is separable, so this pools along the first spatial axis and along the others in turn.
Kernel in_two_passes(const PoolingParam& param, const Shape& data, const Shape& out,
                     QuantParams from, QuantParams to) {
  PoolingParam first_axis = param, others = param;
  for (const auto list : {&PoolingParam::kernel, &PoolingParam::stride, &PoolingParam::pad}) {
    if ((param.*list).empty()) continue;
    (first_axis.*list).resize(1);
    (others.*list).erase((others.*list).begin());
  }
  // Each slice along the first axis counts as a sample.
  const auto slices = [](Shape shape, Index count) {
    shape[0] *= count;
    shape.erase(shape.begin() + 2);
    return shape;
  };
  const Index pixels = element_count(out) / (out[0] * out[1] * out[2]);
  const Shape half{data[0], data[1], data[2], pixels};
  const QuantParams between =
      param.type == PoolingParam::kMax && same_bytes(from, to) ? to : QuantParams();
  const Kernel first =
      in_one_pass(others, slices(data, data[2]), slices(out, data[2]), from, between);
  if (std::exchange(first_axis.global, false)) {
    first_axis.kernel = {data[2]};
    first_axis.stride = first_axis.pad = {};
  }
  Kernel second = in_one_pass(first_axis, half, {out[0], out[1], out[2], pixels}, between, to);
  second.run = [one = first.run, other = second.run,
                bytes = element_count(half) * element_bytes(between)](const Operands& at) {
    const Buffer scratch = borrow(floats_for(bytes));
    one({at.data, nullptr, nullptr, nullptr, scratch.get()});
    other({scratch.get(), nullptr, nullptr, nullptr, at.out});
  };
  second.data = first.data;
  second.stage = nullptr;
  return second;
}

}  // namespace

std::optional<Kernel> pooling(const PoolingParam& param, const Shape& data, const Shape& out,
                              QuantParams from, QuantParams to) {
  if (param.type == PoolingParam::kLp || param.convention == PoolingParam::kSame)
    return std::nullopt;
  // Threads can share the rows of a global pooling only in its first pass.
  const bool is_large =
      param.global && data.size() == 4 && element_count(data) / data[0] >= 8 * kBlock;
  return data.size() > 4 || is_large ? in_two_passes(param, data, out, from, to)
                                     : in_one_pass(param, data, out, from, to);
}

}  // namespace mxnet::core::kernels
