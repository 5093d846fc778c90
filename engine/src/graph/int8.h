// Post-training int8 quantization of a graph.
#pragma once

#include "graph/graph.h"

namespace mxnet::core {

/// The attribute that allows a layer to compute in int8.
constexpr const char* kInt8 = "__core_int8__";

/// The attributes of a kQuantizeOp with this scale and zero point.
RawAttributes attributes_of(micro::QuantParams quant);

/// Calibration statistics of one value.
struct Observed {
  micro::Bounds range;
  /// The shape in the last sample. The fields below are only for images.
  Shape shape = {};
  std::vector<double> channel_sums = {};
  Index pixels = 0;  ///< The number of pixels in `channel_sums`.
};

using Observations = std::vector<std::optional<Observed>>;

/// Bias correction: returns the bias that keeps a convolution's mean output on the calibration data
/// unchanged after its weights are quantized. That error would not average out in later layers.
Array corrected_bias(const Graph& graph, const Node& layer, const Array& rounded,
                     const Observed& data);

/// Quantizes the weights of the layers that benefit, and the inputs of the convolutions among them.
/// It skips the layers named in `left`, and convolutions whose input has no calibrated range.
void quantize(Graph& graph, const Observations& seen, const std::vector<std::string>& left);

}  // namespace mxnet::core
