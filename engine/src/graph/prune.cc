#include <algorithm>

#include "graph/passes.h"

namespace mxnet::core {

void prune(Graph& graph) {
  std::vector<bool> needed(graph.values.size());
  for (const ValueId output : graph.outputs) needed[output] = true;
  std::vector<Node> kept;
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    const auto is_needed = [&](ValueId id) { return needed[id]; };
    if (std::none_of(node->outputs.begin(), node->outputs.end(), is_needed)) continue;
    for (std::size_t i = 0; i < node->inputs.size(); ++i) {
      if (node->op->reads(i)) needed[node->inputs[i]] = true;
    }
    kept.push_back(std::move(*node));
  }
  std::reverse(kept.begin(), kept.end());
  graph.nodes = std::move(kept);
}

}  // namespace mxnet::core
