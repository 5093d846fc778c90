#include <algorithm>

#include "graph/passes.h"

namespace mxnet::core {
namespace {

class SwapSkipper {
 public:
  SwapSkipper(const Graph& graph, std::vector<Step>& steps)
      : graph_(graph),
        readers_(graph.readers()),
        writer_(graph.values.size()),
        reader_(graph.values.size()) {
    for (Step& step : steps) {
      if (step.nodes.size() != 1) continue;
      const Node& node = node_of(step);
      if (!graph.is_alias(node) && !is_swap(node)) continue;
      writer_[node.outputs[0]] = reader_[node.inputs[0]] = &step;
    }
  }

  void skip_around(Step& step) {
    const Node &scoring = node_of(step), &mixing = graph_.nodes[step.mixing];
    if (scoring.as<DotParam>()) {
      step.unswapped.query = before(scoring.inputs[0]);
      step.unswapped.key = before(scoring.inputs[1]);
    }
    if (mixing.as<DotParam>()) {
      step.unswapped.value = before(mixing.inputs[1]);
      step.unswapped.out = after(mixing.outputs[0], step.nodes);
    }
  }

 private:
  const Node& node_of(const Step& step) const { return graph_.nodes[step.nodes[0]]; }

  bool is_swap(const Node& node) const {
    return node.as<role::Swap>() && graph_.shape(node.inputs[0]).size() == 4;
  }

  bool have_same_matrices(ValueId a, ValueId b) const {
    return std::equal(graph_.shape(a).end() - 2, graph_.shape(a).end(), graph_.shape(b).end() - 2);
  }

  // The steps from a value up or down to a head transpose, if no value between has other readers.
  std::vector<Step*> way_to_swap(ValueId id, bool up) const {
    std::vector<Step*> way;
    for (;;) {
      Step* step = (up ? writer_ : reader_)[id];
      if (readers_[id] != 1 || step == nullptr || step->nodes.empty()) return {};
      way.push_back(step);
      const Node& node = node_of(*step);
      if (is_swap(node)) return way;
      id = up ? node.inputs[0] : node.outputs[0];
    }
  }

  std::optional<ValueId> before(ValueId operand) {
    const std::vector<Step*> way = way_to_swap(operand, true);
    if (way.empty()) return std::nullopt;
    const Node& swap = node_of(*way.back());
    if (!have_same_matrices(swap.outputs[0], operand)) return std::nullopt;
    for (Step* step : way) step->nodes.clear();
    return swap.inputs[0];
  }

  std::optional<ValueId> after(ValueId result, std::vector<NodeId>& nodes) {
    const std::vector<Step*> way = way_to_swap(result, false);
    if (way.empty()) return std::nullopt;
    const Node& swap = node_of(*way.back());
    if (!have_same_matrices(swap.inputs[0], result)) return std::nullopt;
    for (Step* step : way) {
      nodes.push_back(step->nodes[0]);
      step->nodes.clear();
    }
    return swap.outputs[0];
  }

  const Graph& graph_;
  std::vector<int> readers_;
  /// Each value's producer and reader, among the head transposes, reshapes and identities.
  std::vector<Step*> writer_;
  std::vector<Step*> reader_;
};

}  // namespace

void skip_swaps(const Graph& graph, std::vector<Step>& steps) {
  SwapSkipper skipper(graph, steps);
  for (Step& step : steps) {
    if (step.kind == Step::kAttention) skipper.skip_around(step);
  }
  const auto is_taken = [](const Step& step) { return step.nodes.empty(); };
  steps.erase(std::remove_if(steps.begin(), steps.end(), is_taken), steps.end());
}

}  // namespace mxnet::core
