#include <utility>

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

// The mean input that each weight multiplies, for one filter of each group.
std::vector<double> mean_windows(const layers::Convolution& layer, const Observed& data) {
  std::vector<double> means;
  means.reserve(data.channel_sums.size());
  for (const double sum : data.channel_sums)
    means.push_back(sum / static_cast<double>(data.pixels));
  const ConvolutionParam& param = layer.param;
  for (std::size_t i = 0; i < param.stride.size(); ++i) {
    const kernels::Window window{layer.weight[i + 2], param.stride[i], param.pad[i],
                                 param.dilate[i]};
    const std::vector<double> shares = shares_inside(window, layer.data[i + 2], layer.out[i + 2]);
    for (const double mean : std::exchange(means, {})) {
      for (const double share : shares) means.push_back(mean * share);
    }
  }
  return means;
}

}  // namespace

Array corrected_bias(const Graph& graph, const Node& layer, const Array& rounded,
                     const Observed& data) {
  const Shape& shape = rounded.shape();
  const ConvolutionParam& param = *layer.as<ConvolutionParam>();
  const std::vector<double> windows =
      mean_windows(describe_convolution(param, data.shape, shape), data);
  const Index size = rounded.size() / shape[0];
  const Array bias(DType::kFloat32, {shape[0]});
  layer.inputs.size() > 2 ? convert(graph.array(layer.inputs[2]), bias) : fill(bias, 0);
  const float *exact = graph.array(layer.inputs[1]).data(), *kept = rounded.data();
  for (Index filter = 0; filter < shape[0]; ++filter) {
    double lost = 0;
    const double* means = windows.data() + filter / (shape[0] / param.groups) * size;
    for (Index i = 0; i < size; ++i) lost += means[i] * (*exact++ - *kept++);
    bias.data()[filter] += static_cast<float>(lost);
  }
  return bias;
}

}  // namespace mxnet::core
