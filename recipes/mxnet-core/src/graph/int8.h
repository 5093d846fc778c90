// How a graph says that it is quantized.
#pragma once

#include "graph/graph.h"

namespace mxnet::core {

/// The attribute of a layer whose products may be of 8-bit integers.
constexpr const char* kInt8 = "__core_int8__";

/// Those of a kQuantizeOp.
RawAttributes attributes_of(tiles::Grid grid);

/// The least and greatest element that each value was seen to have.
using Ranges = std::vector<std::optional<tiles::Bounds>>;

/// Rounds the weights of the layers that gain by it, and puts the data of their convolutions on
/// grids. A convolution whose data has no range stays as it is, and so do the layers of these
/// names.
void quantize(Graph& graph, const Ranges& ranges, const std::vector<std::string>& left);

}  // namespace mxnet::core
