#include "runtime/engine.h"

#include <algorithm>

#include "base/parallel.h"
#include "graph/passes.h"

namespace mxnet::core {
namespace {

constexpr Index kPlansKept = 64;
// What `fold` may make beyond the parameters' size as floats. The rest is computed on each call.
constexpr Index kFoldedBytes = Index{64} << 20;

Graph folded(Graph graph) {
  Index parameters = 0;
  for (const Value& value : graph.values)
    parameters += value.array ? std::max(value.array->bytes(), 4 * value.array->size()) : 0;
  infer_constants(graph);
  fold(graph, kFoldedBytes + 2 * parameters);
  fold_norms(graph);
  return graph;
}

}  // namespace

Engine::Engine(Graph graph, WeightCache& changing)
    : graph_(folded(std::move(graph))), weights_(graph_, changing), plans_(kPlansKept) {}

Graph Engine::whole() {
  const std::lock_guard lock(planning_);
  Graph graph = graph_;
  for (const Node& node : graph.nodes) {
    if (!graph.is_fixed_layer(node)) continue;
    Value& weight = graph.values[node.inputs[1]];
    if (weight.array) continue;
    weight.array.emplace(weights_.fixed(graph_, node.inputs[1], {}), DType::kFloat32,
                         weight.type.shape);
  }
  return graph;
}

Graph Engine::typed(const std::vector<std::optional<ArrayType>>& inputs) const {
  const auto inferred = [&](bool as_floats) {
    Graph graph = graph_;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      ArrayType& type = graph.values[graph.inputs[i]].type;
      type = inputs[i].value_or(type);
      if (as_floats && !is_float(type.type)) type.type = DType::kFloat32;
    }
    infer(graph);
    return graph;
  };
  try {
    return inferred(false);
  } catch (const std::invalid_argument&) {
    const auto has_floats = [](const auto& input) { return !input || is_float(input->type); };
    if (std::all_of(inputs.begin(), inputs.end(), has_floats)) throw;
    return inferred(true);
  }
}

std::shared_ptr<const Plan> Engine::plan(const std::vector<ArrayType>& inputs, bool observed) {
  const Index threads = threading::max_threads();
  Shape key{threads, observed ? 1 : 0};
  for (const ArrayType& input : inputs) {
    key.push_back(-1 - static_cast<Index>(input.type));
    key.insert(key.end(), input.shape.begin(), input.shape.end());
  }
  if (auto kept = plans_.find(key)) return kept;
  const std::lock_guard lock(planning_);
  return plans_.get(key, [&] {
    Graph graph = typed({inputs.begin(), inputs.end()});
    prune(graph);
    fold(graph, kFoldedBytes);
    if (!observed) {
      move_strides(graph);
      flatten_joins(graph);
    }
    std::vector<Step> steps = fuse(graph);
    if (!observed && slice(graph, steps, threads)) steps = fuse(graph);
    if (!observed) skip_swaps(graph, steps);
    Plan made = lay_out(graph, steps, weights_);
    if (!observed) band(made);
    place(made);
    return made;
  });
}

}  // namespace mxnet::core
