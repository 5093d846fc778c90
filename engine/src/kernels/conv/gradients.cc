#include "kernels/conv/gradients.h"

#include <algorithm>

#include "base/parallel.h"
#include "kernels/common/weighted.h"
#include "kernels/gemm/gemm.h"
#include "simd/loops.h"

namespace mxnet::core::kernels {
namespace {

// The fewest pixels that amortise reading the weights.
constexpr Index kLeastPixels = 256;

// A part of an im2col row, which is (taps, channels), that is contiguous in the input.
struct Segment {
  Index column;
  Index down;    ///< In rows, from the window's top.
  Index across;  ///< In floats, from the window's left.
  Index size;

  /// The floats that are not padding, if the segment begins at `start` in an input row.
  Range inside(Index start, Index row_size) const {
    const Index first = std::clamp<Index>(-start, 0, size);
    return {first, std::clamp(row_size - start, first, size)};
  }
};

std::vector<Segment> segments_of(const Geometry& layer, Range columns) {
  const Index channels = layer.data.channels, kernel = layer.across.kernel;
  const Index run = layer.across.dilate == 1 ? kernel * channels : channels;
  std::vector<Segment> segments;
  for (Index column = columns.first; column < columns.end; column += segments.back().size) {
    const Index tap = column / channels;
    segments.push_back({column - columns.first, tap / kernel * layer.down.dilate,
                        tap % kernel * layer.across.dilate * channels + column % channels,
                        std::min(run - column % run, columns.end - column)});
  }
  return segments;
}

// im2col: writes the windows of these output pixels as the rows of a panel.
void gather(const Geometry& layer, const float* data, Range pixels, Range columns, Index width,
            float* panel) {
  const Image &in = layer.data, &out = layer.out;
  const std::vector<Segment> segments = segments_of(layer, columns);
  for (Index pixel = pixels.first; pixel < pixels.end;) {
    const Index row = pixel / out.width, left = pixel % out.width;
    const Index count = std::min(out.width - left, pixels.end - pixel);
    for (const Segment& segment : segments) {
      const Index y = layer.down.start(row % out.height) + segment.down;
      const bool is_padding = y < 0 || y >= in.height;
      const Index line = (row / out.height * in.height + y) * in.row_size();
      float* to = panel + (pixel - pixels.first) * width + segment.column;
      for (Index x = left; x < left + count; ++x, to += width) {
        const Index start = layer.across.start(x) * in.channels + segment.across;
        const Range own = segment.inside(start, is_padding ? start : in.row_size());
        if (own.size() < segment.size) std::fill_n(to, segment.size, 0.0F);
        if (own.size() > 0)
          std::copy_n(data + (line + start + own.first), own.size(), to + own.first);
      }
    }
    pixel += count;
  }
}

// The output row that reads input row `row` at the vertical offset `down` of its window, or -1.
Index reader_of(const Geometry& layer, Index row, Index down) {
  const Index top = row % layer.data.height + layer.down.pad - down, y = top / layer.down.stride;
  if (top < 0 || top % layer.down.stride != 0 || y >= layer.out.height) return -1;
  return row / layer.data.height * layer.out.height + y;
}

// col2im: accumulates the windows of these output rows into `data`.
void scatter(const Geometry& layer, Range rows, const float* windows, float* data) {
  const Index size = layer.taps() * layer.data.channels, row_size = layer.data.row_size();
  const std::vector<Segment> segments = segments_of(layer, {0, size});
  const Range read = Stage{layer.data, layer.out, layer.down}.reads(rows);
  for_each_block(read.size(), items_per_task(2 * row_size), [&](Index first, Index count) {
    for (Index row = read.first + first; row < read.first + first + count; ++row) {
      for (const Segment& segment : segments) {
        const Index reader = reader_of(layer, row, segment.down);
        if (reader < rows.first || reader >= rows.end) continue;
        const float* from = windows + (reader - rows.first) * layer.out.width * size;
        simd::run([=, to = data + row * row_size] {
          for (Index x = 0; x < layer.out.width; ++x) {
            const Index start = layer.across.start(x) * layer.data.channels + segment.across;
            const Range own = segment.inside(start, row_size);
            for (Index i = own.first; i < own.end; ++i)
              to[start + i] += from[x * size + segment.column + i];
          }
        });
      }
    }
  });
}

// Transposes each of `count` matrices.
void transpose_each(Index count, Index rows, Index columns, const float* in, float* out) {
  const Index size = rows * columns;
  for_each_block(count, items_per_task(size), [&](Index first, Index some) {
    for (Index i = first; i < first + some; ++i)
      micro::kernels().transpose(rows, columns, in + i * size, columns, out + i * size, rows);
  });
}

// Depthwise gradients for the pixels of one input row with x % stride == phase. `all` has the base
// pointers of the arrays.
void gradients_of_row(const Geometry& layer, Index row, Index phase, const float* data,
                      float* grad_data, micro::TapGradients::Tap all) {
  const Window& across = layer.across;
  const Index channels = layer.data.channels, width = layer.out.width;
  const Index pixels = ceil_div(layer.data.width - phase, across.stride);
  std::vector<micro::TapGradients::Tap> taps;
  taps.reserve(static_cast<std::size_t>(layer.taps()));
  // Near the edges, fewer taps read a pixel.
  for (Index first = 0, end = 0; first < pixels; first = end) {
    const Index x = phase + first * across.stride;
    end = pixels;
    taps.clear();
    for (Index down = 0; down < layer.down.kernel; ++down) {
      const Index reader = reader_of(layer, row, down * layer.down.dilate);
      for (Index right = 0; reader >= 0 && right < across.kernel; ++right) {
        const Index left = x + across.pad - right * across.dilate, output = left / across.stride;
        if (left % across.stride != 0 || output >= width) continue;
        end = std::min(end, first + (output < 0 ? 0 : width) - output);
        const Index tap = (down * across.kernel + right) * channels;
        if (output < 0) continue;
        taps.push_back({all.grad_out + (reader * width + output) * channels, all.weights + tap,
                        all.grad_weights + tap});
      }
    }
    const Index at = (row * layer.data.width + x) * channels;
    micro::kernels().tap_gradients({end - first, channels, across.stride * channels, data + at,
                                    grad_data + at, taps.data(), static_cast<Index>(taps.size())});
  }
}

}  // namespace

void weight_gradient(const Geometry& layer, const float* grad_out, const float* data,
                     float* grad_weights) {
  const Index filters = layer.out.channels, size = layer.taps() * layer.data.channels;
  const Buffer by_tap = layer.taps() > 1 ? borrow(filters * size) : nullptr;
  multiply(
      filters, size, layer.out.rows() * layer.out.width, blas::transposed(grad_out),
      [&](Range pixels, Range columns, Index width, float* panel) {
        gather(layer, data, pixels, columns, width, panel);
      },
      blas::Write::kReplace, by_tap ? by_tap.get() : grad_weights);
  if (by_tap)
    transpose_each(filters, layer.taps(), layer.data.channels, by_tap.get(), grad_weights);
}

void data_gradient(const Geometry& layer, const float* grad_out, const float* weights,
                   float* grad_data) {
  const Image& out = layer.out;
  const Index size = layer.taps() * layer.data.channels;
  const Buffer by_tap = borrow(out.channels * size);
  transpose_each(out.channels, layer.data.channels, layer.taps(), weights, by_tap.get());
  for_each_block(layer.data.rows() * layer.data.row_size(), 8 * kBlock,
                 [=](Index first, Index count) { std::fill_n(grad_data + first, count, 0.0F); });
  const Index pixels = std::max(kLeastPixels, micro::cache_bytes() / 8 / size);
  const Index parts = ceil_div(out.rows(), ceil_div(pixels * threading::max_threads(), out.width));
  const Buffer windows = borrow(ceil_div(out.rows(), parts) * out.width * size);
  for (Index part = 0; part < parts; ++part) {
    const Range rows = even_part({0, out.rows()}, part, parts);
    kernels::gemm(rows.size() * out.width, size, out.channels,
                  blas::plain(grad_out + rows.first * out.row_size()), blas::plain(by_tap.get()),
                  blas::Write::kReplace, windows.get());
    scatter(layer, rows, windows.get(), grad_data);
  }
}

std::optional<layers::Convolution> input_gradient_layer(const layers::Convolution& layer) {
  layers::Convolution back{layer.param, layer.out, layer.weight, layer.data};
  std::swap(back.weight[0], back.weight[1]);
  for (std::size_t axis = 0; axis < back.param.pad.size(); ++axis) {
    Index& pad = back.param.pad[axis];
    pad = (layer.weight[axis + 2] - 1) * layer.param.dilate[axis] - pad;
    if (pad < 0 || layer.param.stride[axis] != 1) return std::nullopt;
  }
  return back;
}

void depthwise_gradients(const Geometry& layer, const float* grad_out, const float* data,
                         const float* weights, float* grad_data, float* grad_weights) {
  const Image& in = layer.data;
  const Index size = layer.taps() * in.channels;
  // Each task takes some input rows, and accumulates its own partial weight gradient.
  const Index block = std::max(items_per_task(in.row_size()), ceil_div(kLeastPixels, in.width));
  const Index tasks = ceil_div(in.rows(), block);
  const Buffer by_tap = borrow(size), sums = borrow(tasks * size);
  transpose_each(1, in.channels, layer.taps(), weights, by_tap.get());
  for_each_block(in.rows(), block, [&](Index first, Index count) {
    float* const own = sums.get() + first / block * size;
    std::fill_n(own, size, 0.0F);
    for (Index row = first; row < first + count; ++row) {
      for (Index phase = 0; phase < std::min(layer.across.stride, in.width); ++phase)
        gradients_of_row(layer, row, phase, data, grad_data, {grad_out, by_tap.get(), own});
    }
  });
  bias_gradient({tasks, size, 1}, sums.get(), by_tap.get());
  transpose_each(1, layer.taps(), in.channels, by_tap.get(), grad_weights);
}

}  // namespace mxnet::core::kernels
