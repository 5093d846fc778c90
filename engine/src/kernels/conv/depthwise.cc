#include <algorithm>

#include "kernels/conv/conv.h"
#include "kernels/gemm/panels.h"

namespace mxnet::core::kernels {

std::optional<Kernel> depthwise(const Geometry& layer, Index group, const Fusion& fusion) {
  const Window down = layer.down, across = layer.across;
  const Index channels = layer.data.channels, taps = layer.taps();
  const bool wide = group == 1 && (across.kernel == 5 || across.kernel == 7);
  const bool usual = (across.kernel == 3 || wide) && micro::kernels().lanes % group == 0 &&
                     across.stride <= 2 && across.pad < across.kernel;
  if (!usual || down.dilate != 1 || across.dilate != 1 || fusion.sum) return std::nullopt;
  Stage stage{layer.data, layer.out, down, {}, {}, fusion.out};
  stage.row_cycles =
      layer.out.width * ceil_div(channels, micro::kernels().lanes) * taps * (group + 1) / 2;
  stage.weight_bytes = channels * group * taps * 4;
  stage.run = [=, in = layer.data, out = layer.out, quant = fusion.out, bounds = fusion.bounds](
                  const Operands& at, const Part& part) {
    for (Index row = part.rows.first; row < part.rows.end; ++row) {
      const Index start = down.start(row % out.height);
      const Index top = std::clamp<Index>(start, 0, in.height);
      const Index height = std::clamp<Index>(start + down.kernel, 0, in.height) - top;
      const Index first = row / out.height * in.height + top - part.data_first;
      char* target =
          byte_offset(at.out, (row - part.rows.first) * out.row_size() * element_bytes(quant));
      micro::kernels().depthwise(
          {{byte_offset(at.data, first * in.row_size() * 4), in.row_size(), {}},
           height,
           {in.width, out.width, across.kernel, across.stride, across.pad},
           channels,
           bounds,
           {target, 0, quant}},
          group, at.weights + (height > 0 ? top - start : 0) * across.kernel * channels,
          taps * channels, at.bias);
    }
  };
  const auto turn = [](Index rows, Index columns) {
    return [=](const float* in, float* out) {
      micro::kernels().transpose(rows, columns, in, columns, out, rows);
    };
  };
  const Index size = group * taps;
  return kernel_of(
      group == 1 ? "depthwise" : "small groups", std::move(stage),
      {{kDepthwise, size}, channels * size, turn(channels, size), turn(size, channels)});
}

}  // namespace mxnet::core::kernels
