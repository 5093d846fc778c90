// The operator that runs a group: a subgraph that MXNet sees as one node.
#pragma once

#include "formats/symbol.h"

namespace mxnet::core::extension {

/// Creates it from a node's raw attributes, which include the subgraph's JSON. If `recording`, it
/// keeps every value for the backward pass.
OperatorPointer group_of(const RawAttributes& raw, bool recording);

OperatorPointer group_of(SymbolNode node);

}  // namespace mxnet::core::extension
