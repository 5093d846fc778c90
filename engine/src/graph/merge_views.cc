#include <algorithm>
#include <utility>

#include "graph/passes.h"

namespace mxnet::core {
namespace {

bool copies_floats(const Graph& graph, const Step& step) {
  if (step.kind != Step::kSingle || step.nodes.size() != 1) return false;
  const Node& node = graph.nodes[step.nodes[0]];
  const auto has_floats = [&](ValueId id) {
    return graph.size(id) != 0 && is_float(graph.values[id].type.type);
  };
  return !node.inputs.empty() && has_floats(node.inputs[0]) &&
         std::all_of(node.outputs.begin(), node.outputs.end(), has_floats) &&
         node.op->view_of(graph.shapes(node.inputs), 0);
}

}  // namespace

// A reshape costs nothing in row-major order, but would undo the layout of an image that has its
// channels last. As part of a view, such as a channel shuffle, it need not.
void merge_views(const Graph& graph, std::vector<Step>& steps) {
  const std::vector<int> readers = graph.readers();
  std::vector<Step*> writer(graph.values.size()), reader(graph.values.size());
  for (Step& step : steps) {
    const Node& node = graph.nodes[step.nodes[0]];
    if (step.nodes.size() != 1 || !node.as<role::Reshape>()) continue;
    writer[node.outputs[0]] = reader[node.inputs[0]] = &step;
  }
  // Takes the reshapes from a value up or down to the furthest image.
  const auto take = [&](ValueId id, bool up, std::vector<NodeId>& nodes) {
    std::vector<Step*> way;
    for (Step* next = (up ? writer : reader)[id]; readers[id] == 1 && next && !next->nodes.empty();
         next = (up ? writer : reader)[id]) {
      const Node& node = graph.nodes[way.emplace_back(next)->nodes[0]];
      id = up ? node.inputs[0] : node.outputs[0];
      if (!graph.is_image(id)) continue;
      for (Step* step : std::exchange(way, {})) {
        nodes.insert(up ? nodes.begin() : nodes.end(), step->nodes[0]);
        step->nodes.clear();
      }
    }
  };
  for (Step& step : steps) {
    if (!copies_floats(graph, step)) continue;
    const Node& node = graph.nodes[step.nodes[0]];
    step.kind = Step::kView;
    take(node.inputs[0], true, step.nodes);
    if (node.outputs.size() == 1) take(node.outputs[0], false, step.nodes);
  }
  const auto is_taken = [](const Step& step) { return step.nodes.empty(); };
  steps.erase(std::remove_if(steps.begin(), steps.end(), is_taken), steps.end());
}

}  // namespace mxnet::core
