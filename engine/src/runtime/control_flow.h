// foreach, while_loop and cond. Each of their subgraphs is an Engine, so it is planned once for
// each set of shapes.
#pragma once

#include "formats/symbol.h"

namespace mxnet::core {

/// Null for any other node. `owner` is the symbol that has the node.
OperatorPointer control_flow(const SymbolNode& node, const Symbol& owner,
                             const GraphMaker& make_graph);

}  // namespace mxnet::core
