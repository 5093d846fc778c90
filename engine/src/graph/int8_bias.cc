#include "graph/int8.h"
#include "kernels/common/sliding.h"
#include "kernels/conv/conv.h"

namespace mxnet::core {
namespace {

// For each kernel tap along one axis, the fraction of windows in which it is not on the padding.
std::vector<double> shares_inside(const kernels::Window& window, Index data, Index out) {
  std::vector<double> shares;
  for (Index tap = 0; tap < window.kernel; ++tap) {
    Index inside = 0;
    for (Index i = 0; i < out; ++i) {
      const Index at = window.start(i) + tap * window.dilate;
      inside += at >= 0 && at < data ? 1 : 0;
    }
    shares.push_back(static_cast<double>(inside) / static_cast<double>(out));
  }
  return shares;
}

// The mean input that each weight of a filter multiplies.
std::vector<double> mean_window(const kernels::Geometry& layer, const Observed& data) {
  const auto down = shares_inside(layer.down, layer.data.height, layer.out.height);
  const auto across = shares_inside(layer.across, layer.data.width, layer.out.width);
  std::vector<double> window;
  for (const double sum : data.channel_sums) {
    for (const double y : down) {
      for (const double x : across)
        window.push_back(sum / static_cast<double>(data.pixels) * y * x);
    }
  }
  return window;
}

}  // namespace

Array corrected_bias(const Graph& graph, const Node& layer, const Array& rounded,
                     const Observed& data) {
  const Shape& shape = rounded.shape();
  const kernels::Geometry geometry(
      describe_convolution(*layer.as<ConvolutionParam>(), data.shape, shape));
  const std::vector<double> window = mean_window(geometry, data);
  const Array bias(DType::kFloat32, {shape[0]});
  layer.inputs.size() > 2 ? convert(graph.array(layer.inputs[2]), bias) : fill(bias, 0);
  const float *exact = graph.array(layer.inputs[1]).data(), *kept = rounded.data();
  for (Index filter = 0; filter < shape[0]; ++filter) {
    double lost = 0;
    for (const double mean : window) lost += mean * (*exact++ - *kept++);
    bias.data()[filter] += static_cast<float>(lost);
  }
  return bias;
}

}  // namespace mxnet::core
