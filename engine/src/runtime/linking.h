// Finds the operator for each node of a model: the caller's own, control flow, or the catalogue's.
#pragma once

#include "formats/symbol.h"
#include "mxnet_core/model.h"

namespace mxnet::core {

/// Unless the options allow missing operators, one error lists them all. `nodes` gets every node,
/// with those of the subgraphs.
Graph linked(const Symbol& symbol, const ModelOptions& options, bool bfloat16,
             std::vector<Description::Node>& nodes);

}  // namespace mxnet::core
