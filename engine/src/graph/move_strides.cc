#include <algorithm>
#include <map>

#include "graph/passes.h"

namespace mxnet::core {
namespace {

bool is_one(Index value) { return value == 1; }

// A convolution's stride, with the default filled in.
Shape stride_of(const Graph& graph, const Node& node) {
  Shape stride = node.as<ConvolutionParam>()->stride;
  stride.resize(graph.shape(node.inputs[0]).size() - 2, 1);
  return stride;
}

Shape times(Shape stride, const Shape& other) {
  for (std::size_t i = 0; i < other.size(); ++i) stride[i] *= other[i];
  return stride;
}

Shape thinned(Shape shape, const Shape& stride) {
  for (std::size_t i = 0; i < stride.size(); ++i) shape[i + 2] = (shape[i + 2] - 1) / stride[i] + 1;
  return shape;
}

// Whether the convolution is 1 x 1 without padding.
bool is_pointwise(const Graph& graph, const Node& node) {
  const Shape &weight = graph.shape(node.inputs[1]), &pad = node.as<ConvolutionParam>()->pad;
  return std::all_of(weight.begin() + 2, weight.end(), is_one) &&
         std::all_of(pad.begin(), pad.end(), [](Index side) { return side == 0; });
}

// How many of the node's leading inputs it reads pointwise, without mixing pixels.
std::size_t images_of(const Graph& graph, const Node& node) {
  const auto* norm = node.as<BatchNormParam>();
  if (norm != nullptr && norm->axis == 1) return 1;
  const auto is_alike = [&](ValueId id) {
    return graph.shape(id) == graph.shape(node.outputs[0]) && is_float(graph.values[id].type.type);
  };
  const bool is_elementwise = node.is_elementwise() || node.as<role::Identity>();
  return is_elementwise && std::all_of(node.inputs.begin(), node.inputs.end(), is_alike)
             ? node.inputs.size()
             : 0;
}

// For each value, the stride that all its readers share and that its producer can apply instead.
std::vector<Shape> needed_strides(const Graph& graph) {
  std::vector<std::optional<Shape>> wanted(graph.values.size());
  const auto want = [&](ValueId id, const Shape& stride) {
    // The limit keeps products of strides from overflowing.
    const auto is_long = [](Index step) { return step > 128; };
    const bool agreed = wanted[id].value_or(stride) == stride &&
                        std::none_of(stride.begin(), stride.end(), is_long);
    wanted[id] = agreed && !std::all_of(stride.begin(), stride.end(), is_one) ? stride : Shape();
  };
  for (const ValueId id : graph.outputs) want(id, {});
  std::vector<Shape> taken(graph.values.size());
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    const ValueId out = node->outputs[0];
    const bool convolves = node->as<ConvolutionParam>() != nullptr && graph.size(out) != 0 &&
                           graph.size(node->inputs[0]) != 0 && graph.size(node->inputs[1]) != 0;
    std::size_t images = images_of(graph, *node);
    Shape stride = taken[out] = convolves || images != 0 ? wanted[out].value_or(Shape()) : Shape();
    if (convolves && is_pointwise(graph, *node)) {
      images = 1;
      stride = times(stride_of(graph, *node), stride);
    }
    for (std::size_t i = 0; i < node->inputs.size(); ++i)
      want(node->inputs[i], i < images ? stride : Shape());
  }
  return taken;
}

}  // namespace

void move_strides(Graph& graph) {
  const std::vector<Shape> strides = needed_strides(graph);
  std::vector<Node> nodes;
  const auto thin_out = [&](ValueId whole, const Shape& stride) {
    const Value& value = graph.values[whole];
    const ValueId part = graph.add(
        {value.name, Value::kComputed, {thinned(value.type.shape, stride), value.type.type}});
    const RawAttributes window = {{"pool_type", "sum"},
                                  {"kernel", to_string(Shape(stride.size(), 1))},
                                  {"stride", to_string(stride)}};
    nodes.push_back(Node::made(graph.values[whole].name, "Pooling", window, {whole}, part));
    return part;
  };
  // The shapes change only at the end, so that each node is seen as needed_strides saw it.
  for (Node node : graph.nodes) {
    const Shape& stride = strides[node.outputs[0]];
    const bool reads_thinned = !node.inputs.empty() && !strides[node.inputs[0]].empty();
    if (auto* param = std::get_if<ConvolutionParam>(&node.role)) {
      param->stride = reads_thinned ? Shape() : times(stride_of(graph, node), stride);
    } else if (!stride.empty()) {
      for (std::size_t i = 0, images = images_of(graph, node); i < images; ++i) {
        if (strides[node.inputs[i]].empty()) node.inputs[i] = thin_out(node.inputs[i], stride);
      }
    }
    nodes.push_back(std::move(node));
  }
  for (ValueId id = 0; id < strides.size(); ++id)
    graph.values[id].type.shape = thinned(graph.shape(id), strides[id]);
  graph.nodes = std::move(nodes);
}

}  // namespace mxnet::core
