#include <algorithm>
#include <iterator>

#include "graph/passes.h"

namespace mxnet::core {

void split_sums(Graph& graph) {
  // What runs after each node, starting with what runs before the first.
  std::vector<std::vector<Node>> after(graph.nodes.size() + 1);
  std::vector<std::size_t> ready(graph.values.size());
  for (std::size_t place = 1; place < after.size(); ++place) {
    Node& node = graph.nodes[place - 1];
    for (const ValueId id : node.outputs) ready[id] = place;
    if (node.kind == "add_n" && node.inputs.size() > 2) {
      ValueId sum = node.inputs[0];
      std::size_t when = ready[sum];
      for (std::size_t i = 1; i + 1 < node.inputs.size(); ++i) {
        const ValueId longer = graph.add(Value(graph.values[node.outputs[0]]));
        when = std::max(when, ready[node.inputs[i]]);
        after[when].push_back(
            Node::made(node.name, "elemwise_add", {}, {sum, node.inputs[i]}, longer));
        sum = longer;
      }
      node = Node::made(node.name, "elemwise_add", {}, {sum, node.inputs.back()}, node.outputs[0]);
    }
    after[place].push_back(std::move(node));
  }
  graph.nodes.clear();
  for (std::vector<Node>& some : after)
    std::move(some.begin(), some.end(), std::back_inserter(graph.nodes));
}

}  // namespace mxnet::core
