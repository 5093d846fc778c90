// How a graph says that it is quantized.
#pragma once

#include "graph/graph.h"

namespace mxnet::core {

/// The attribute of a layer whose products may be of 8-bit integers.
constexpr const char* kInt8 = "__core_int8__";

/// Those of a kQuantizeOp.
RawAttributes attributes_of(micro::QuantParams quant);

/// What the samples have shown of a value.
struct Observed {
  micro::Bounds range;
  /// The last one. The rest is only for an image.
  Shape shape = {};
  std::vector<double> channel_sums = {};
  Index pixels = 0;  ///< How many those are of.
};

using Observations = std::vector<std::optional<Observed>>;

/// The bias with which a convolution's mean result on such data stays as it is, once its weights
/// are rounded. That error would not average out in the layers after it.
Array corrected_bias(const Graph& graph, const Node& layer, const Array& rounded,
                     const Observed& data);

/// Rounds the weights of the layers that gain by it, and puts the data of their convolutions on
/// grids. A convolution whose data has no range stays as it is, and so do the layers of these
/// names.
void quantize(Graph& graph, const Observations& seen, const std::vector<std::string>& left);

}  // namespace mxnet::core
