#include <algorithm>

#include "graph/passes.h"

namespace mxnet::core {
namespace {

// Propagates `types` up to the first node that rejects its input types, and returns that node.
std::vector<Node>::const_iterator first_refusal(const Graph& graph, DTypes& types) {
  return std::find_if(graph.nodes.begin(), graph.nodes.end(), [&](const Node& node) {
    DTypes given;
    for (const ValueId id : node.inputs) given.push_back(types[id]);
    try {
      const DTypes results = node.op->infer_types(given);
      for (std::size_t i = 0; i < node.outputs.size(); ++i) types[node.outputs[i]] = results[i];
      return false;
    } catch (const std::invalid_argument&) {
      return true;
    }
  });
}

// Promotes the inputs whose types reach the first rejecting node. Returns whether there were any.
bool promote_for_one_node(Graph& graph) {
  DTypes types;
  for (const Value& value : graph.values) types.push_back(value.type.type);
  const auto refusing = first_refusal(graph, types);
  if (refusing == graph.nodes.end()) return false;
  std::vector<bool> blamed(types.size());
  for (auto node = std::make_reverse_iterator(refusing + 1); node != graph.nodes.crend(); ++node) {
    const auto is_blamed = [&](ValueId id) { return bool{blamed[id]}; };
    if (&*node != &*refusing && std::none_of(node->outputs.begin(), node->outputs.end(), is_blamed))
      continue;
    for (std::size_t i = 0; i < node->inputs.size(); ++i) {
      if (!is_float(types[node->inputs[i]]) && !node->op->is_index(i))
        blamed[node->inputs[i]] = true;
    }
  }
  bool any = false;
  for (const ValueId id : graph.inputs) {
    if (blamed[id]) graph.values[id].type.type = DType::kFloat32;
    any = any || blamed[id];
  }
  return any;
}

}  // namespace

DTypes output_types(const Graph& graph, const DTypes& inputs) {
  DTypes types, outputs;
  for (const Value& value : graph.values) types.push_back(value.type.type);
  for (std::size_t i = 0; i < inputs.size(); ++i) types[graph.inputs[i]] = inputs[i];
  first_refusal(graph, types);
  for (const ValueId id : graph.outputs) outputs.push_back(types[id]);
  return outputs;
}

void promote_inputs(Graph& graph) {
  const auto has_floats = [&](ValueId id) { return is_float(graph.values[id].type.type); };
  while (!std::all_of(graph.inputs.begin(), graph.inputs.end(), has_floats) &&
         promote_for_one_node(graph)) {
  }
}

}  // namespace mxnet::core
