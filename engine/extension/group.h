// The operator that stands for a part of a model.
#pragma once

#include "formats/symbol.h"

namespace mxnet::core::extension {

/// Of a node's attributes as MXNet gives them, with its subgraph among them as text.
/// If `recording`, it keeps every value for the backward pass.
OperatorPointer group_of(const RawAttributes& raw, bool recording);

OperatorPointer group_of(SymbolNode node);

}  // namespace mxnet::core::extension
