#include "graph/passes.h"

namespace mxnet::core {
namespace {

bool is_foldable(const Graph& graph, const Node& node) {
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    if (node.op->reads(i) && !graph.values[node.inputs[i]].array) return false;
  }
  return is_known(graph.shape(node.outputs[0])) && !node.op->is_random();
}

// Charges an extra cache line per output, so that the budget also bounds their number.
Index bytes_of_outputs(const Graph& graph, const Node& node) {
  Index bytes = 0;
  for (const ValueId id : node.outputs)
    bytes += 64 + graph.size(id) * size_of(graph.stored_type(id).type);
  return bytes;
}

std::vector<Array> computed(const Graph& graph, const Node& node) {
  if (graph.is_alias(node)) {
    const Array& input = graph.array(node.inputs[0]);
    return {Array(input.memory(), input.type(), graph.shape(node.outputs[0]))};
  }
  const Context context;
  std::any saved;
  Forward call{{}, {}, context, saved};
  for (const ValueId id : node.inputs) {
    const std::optional<Array>& array = graph.values[id].array;
    call.inputs.push_back(array ? ArrayView(*array) : without_elements(graph.stored_type(id)));
  }
  std::vector<Array> results;
  for (const ValueId id : node.outputs) {
    call.outputs.push_back(results.emplace_back(graph.stored_type(id).type, graph.shape(id)));
  }
  node.naming_errors([&] { run_forward(*node.op, call); });
  return results;
}

}  // namespace

void fold(Graph& graph, Index budget) {
  std::vector<int> readers = graph.readers();
  std::vector<Node> left;
  for (Node& node : graph.nodes) {
    const bool foldable = is_foldable(graph, node);
    const Index cost = !foldable || graph.is_alias(node) ? 0 : bytes_of_outputs(graph, node);
    if (!foldable || cost > budget) {
      left.push_back(std::move(node));
      continue;
    }
    budget -= cost;
    const std::vector<Array> results = computed(graph, node);
    for (std::size_t i = 0; i < results.size(); ++i) {
      graph.values[node.outputs[i]].kind = Value::kConstant;
      graph.values[node.outputs[i]].array = results[i];
    }
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      if (node.op->reads(i) && --readers[node.inputs[i]] == 0)
        graph.values[node.inputs[i]].array.reset();
    }
  }
  graph.nodes = std::move(left);
}

}  // namespace mxnet::core
