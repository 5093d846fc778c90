#include "graph/graph.h"

namespace mxnet::core::extension {

std::unique_ptr<Operator> create(const Node& node, const RawAttributes& mode) {
  std::unique_ptr<Operator> op = create(Catalogue::all().find(node.op), node.attributes, mode);
  require_inputs(*op, node.inputs.size());
  return op;
}

Operators create(const Graph& graph, const RawAttributes& mode) {
  Operators operators;
  for (const Node& node : graph.nodes) {
    operators.push_back(node.op.empty() ? nullptr : create(node, mode));
  }
  return operators;
}

std::vector<Shape> infer_shapes(const Graph& graph, const Operators& operators,
                                const std::vector<Input>& inputs) {
  std::vector<Shape> shapes(graph.value_count());
  for (std::size_t i = 0; i < inputs.size(); ++i) shapes[graph.inputs[i]] = inputs[i].shape();
  for (std::size_t node = 0; node < operators.size(); ++node) {
    if (!operators[node]) continue;
    std::vector<Shape> given;
    for (const ValueId input : graph.nodes[node].inputs) given.push_back(shapes[input]);
    ValueId output = value_of(node);
    for (Shape& shape : operators[node]->infer_shapes(given)) shapes[output++] = std::move(shape);
  }
  return shapes;
}

}  // namespace mxnet::core::extension
