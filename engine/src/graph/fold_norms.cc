#include <algorithm>
#include <unordered_map>

#include "graph/passes.h"
#include "kernels/norm/batch_norm.h"

namespace mxnet::core {
namespace {

// Whether the norm's parameters and the layer's bias are constants, one for each filter.
bool fits(const Graph& graph, const Node& layer, const Node& norm) {
  const auto* dense = layer.as<FullyConnectedParam>();
  if (norm.as<BatchNormParam>()->axis != 1 || (dense != nullptr && !dense->flatten)) return false;
  const Shape& weight = graph.shape(layer.inputs[1]);
  const auto is_vector = [&](ValueId id) {
    const std::optional<Array>& array = graph.values[id].array;
    return array && is_float(array->type()) && array->shape() == Shape{weight[0]};
  };
  return !weight.empty() && graph.size(layer.inputs[1]) != 0 &&
         std::all_of(layer.inputs.begin() + 2, layer.inputs.end(), is_vector) &&
         std::all_of(norm.inputs.begin() + 1, norm.inputs.end(), is_vector);
}

void absorb(Graph& graph, Node& layer, const Node& norm, bool sole_reader) {
  const std::string name = graph.values[layer.inputs[1]].name + "_folded";
  const DType type = graph.values[layer.inputs[1]].type.type;
  const auto floats = [&](ValueId id) { return graph.array(id).floats(); };
  const Array rows = graph.array(layer.inputs[1]);
  LayerParameters given{rows.floats(), {}, norm.as<BatchNormParam>(), {}};
  if (layer.inputs.size() > 2) given.bias = floats(layer.inputs[2]);
  for (std::size_t i = 1; i < norm.inputs.size(); ++i)
    given.of_norm.emplace_back(floats(norm.inputs[i]));
  // A use count of 2 means that only the graph and `rows` own the memory.
  const bool in_place = sole_reader && rows.memory().use_count() == 2;
  const Array scaled = in_place ? rows : Array(DType::kFloat32, rows.shape());
  const Array bias(DType::kFloat32, {rows.shape()[0]});
  given.combine(scaled.data(), bias.data());
  layer.inputs = {layer.inputs[0], graph.add_constant(name, scaled, type),
                  graph.add_constant(norm.name + "_folded", bias, type)};
  layer.outputs = norm.outputs;
}

}  // namespace

void fold_norms(Graph& graph) {
  const std::vector<int> readers = graph.readers();
  // Unlike `readers`, this also counts the nodes that need only a value's shape.
  std::vector<int> uses(graph.values.size());
  for (const Node& node : graph.nodes) {
    for (const ValueId input : node.inputs) ++uses[input];
  }
  std::unordered_map<ValueId, std::size_t> layers;
  std::vector<Node> left;
  for (Node& node : graph.nodes) {
    const auto before = node.as<BatchNormParam>() ? layers.find(node.inputs[0]) : layers.end();
    if (before != layers.end() && fits(graph, left[before->second], node)) {
      Node& layer = left[before->second];
      absorb(graph, layer, node, readers[layer.inputs[1]] == 1);
      continue;
    }
    const ValueId out = node.outputs[0];
    if (node.is_layer() && graph.has_constant_weights(node) && readers[out] == 1 && uses[out] == 1)
      layers[out] = left.size();
    left.push_back(std::move(node));
  }
  graph.nodes = std::move(left);
  graph.drop_unread();
}

}  // namespace mxnet::core
