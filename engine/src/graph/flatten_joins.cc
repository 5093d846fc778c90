#include "graph/passes.h"

namespace mxnet::core {

void flatten_joins(Graph& graph) {
  constexpr std::size_t kMostParts = 64;
  std::vector<const Node*> joins(graph.values.size());
  for (Node& node : graph.nodes) {
    if (!joins_channels(graph, node)) continue;
    std::vector<ValueId> parts;
    for (const ValueId input : node.inputs) {
      const std::vector<ValueId> own = joins[input] ? joins[input]->inputs : std::vector{input};
      parts.insert(parts.end(), own.begin(), own.end());
    }
    if (parts.size() <= kMostParts) node.inputs = std::move(parts);
    joins[node.outputs[0]] = &node;
  }
  prune(graph);
}

}  // namespace mxnet::core
