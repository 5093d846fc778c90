#include "kernels/conv/planes.h"

#include "base/buffers.h"
#include "base/parallel.h"
#include "kernels/gemm/gemm.h"

namespace mxnet::core::kernels {
namespace {

// Calls `transpose(NCHW offset, NHWC offset, pixels)` for each sample's part of `rows`.
template <typename Transpose>
void for_each_sample(const Image& image, Range rows, const Transpose& transpose) {
  for (Index row = rows.first, count = 0; row < rows.end; row += count) {
    const Index y = row % image.height;
    count = std::min(image.height - y, rows.end - row);
    transpose((row - y) * image.row_size() + y * image.width, (row - rows.first) * image.row_size(),
              count * image.width);
  }
}

void run_band(const Stage& stage, const Operands& at, Part part) {
  const Image &in = stage.data, &out = stage.out;
  const Range read = stage.reads_whole ? Range{0, 0} : stage.reads(part.rows);
  const Index size = part.rows.size() * out.row_size(), plane = out.height * out.width;
  const Buffer memory = borrow(size + read.size() * in.row_size());
  float *const result = memory.get(), *const channels_last = result + size;
  for_each_sample(in, read, [&](Index planar, Index last, Index pixels) {
    interleave(static_cast<const float*>(at.data) + planar, in.height * in.width, in.channels,
               pixels, channels_last + last);
  });
  part.data_first = read.first;
  stage.run({stage.reads_whole ? at.data : channels_last, at.weights, at.bias, nullptr, result},
            part);
  const Panels panels(out.channels);
  const Range own = panels.of(part);
  const Index end = std::min(out.channels, panels.first(own.end));
  // The hardware prefetcher tracks only a limited number of write streams.
  for (Index first = panels.first(own.first); first < end; first += micro::kStreams) {
    for_each_sample(out, part.rows, [&](Index planar, Index last, Index pixels) {
      micro::kernels().transpose(pixels, std::min<Index>(micro::kStreams, end - first),
                                 result + last + first, out.channels,
                                 static_cast<float*>(at.out) + planar + first * plane, plane);
    });
  }
}

}  // namespace

bool is_product_of_planes(const Geometry& layer) {
  const Index pixels = layer.out.height * layer.out.width;
  return layer.is_pointwise() && Panels(pixels).whole_width() <= pixels + pixels / 3;
}

void multiply_planes(const Geometry& layer, const Operands& at) {
  const Index pixels = layer.out.height * layer.out.width;
  const Index channels = layer.data.channels, filters = layer.out.channels;
  for (Index i = 0; i < layer.out.samples; ++i) {
    const float* const planes = static_cast<const float*>(at.data) + i * channels * pixels;
    multiply(filters, pixels, channels, blas::plain(at.weights),
             fill_of(pixels, channels, blas::plain(planes)), blas::Write::kReplace,
             static_cast<float*>(at.out) + i * filters * pixels, at.bias);
  }
}

// Works on a band of rows at a time, so that the transposes stay in the thread's cache.
void run_on_planes(const Kernel& kernel, const Operands& at) {
  const Stage& stage = *kernel.stage;
  const Index row_bytes = stage.out_row_bytes() + stage.data_row_bytes() * stage.down.stride;
  const Index rows = std::max(stage.least_rows, micro::cache_bytes() / 4 / row_bytes);
  const std::vector<Part> parts = parts_of(stage);
  for_each_block(static_cast<Index>(parts.size()), 1, [&](Index thread, Index /*one*/) {
    Part part = parts.data()[thread];
    const Range strips = stage.strips_of(part.rows);
    const Index bands = parts_of_about(ceil_div(rows, stage.strip), strips);
    for (Index band = 0; band < bands; ++band) {
      part.rows = stage.rows_of(even_part(strips, band, bands));
      run_band(stage, at, part);
    }
  });
}

}  // namespace mxnet::core::kernels
