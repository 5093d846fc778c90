#include "runtime/stages.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <unordered_map>

namespace mxnet::core {
namespace {

constexpr int kMostStages = 1024;
// The stage of a value that depends on no input. Each stage that needs it computes it.
constexpr int kEvery = -1;

// The first stage in which each value exists.
std::vector<int> stages_of(const Graph& graph) {
  std::vector<int> stages(graph.values.size(), kEvery);
  for (const ValueId id : graph.inputs) stages[id] = 0;
  for (const Node& node : graph.nodes) {
    int stage = node.op->is_random() || node.op->is_dynamic() ? 0 : kEvery;
    for (const ValueId id : node.inputs) stage = std::max(stage, stages[id]);
    if (node.op->is_dynamic() && ++stage > kMostStages)
      refuse("more than " + std::to_string(kMostStages) +
             " dynamic operators depend on each other");
    for (const ValueId id : node.outputs) stages[id] = stage;
  }
  return stages;
}

// The part of the graph that computes `outputs` with the nodes for which `belongs` holds. It
// appends the values that it needs from elsewhere to `inputs`.
Graph part_of(const Graph& graph, const std::vector<ValueId>& outputs,
              const std::function<bool(const Node&)>& belongs, std::vector<ValueId>& inputs) {
  Graph part;
  part.numpy_shapes = graph.numpy_shapes;
  part.bfloat16 = graph.bfloat16;
  std::unordered_map<ValueId, ValueId> places;
  std::set<ValueId> open;
  const auto place_of = [&](ValueId id) {
    const auto [known, is_new] = places.try_emplace(id, part.values.size());
    if (is_new) part.add(graph.values[id]);
    if (is_new && !graph.is_constant(id)) open.insert(id);
    return known->second;
  };
  for (const ValueId id : outputs) part.outputs.push_back(place_of(id));
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    const auto is_open = [&](ValueId id) { return open.count(id) != 0; };
    if (!belongs(*node) || std::none_of(node->outputs.begin(), node->outputs.end(), is_open))
      continue;
    Node& own = part.nodes.emplace_back(*node);
    for (std::vector<ValueId>* ids : {&own.inputs, &own.outputs})
      std::transform(ids->begin(), ids->end(), ids->begin(), place_of);
    for (const ValueId id : node->outputs) open.erase(id);
  }
  std::reverse(part.nodes.begin(), part.nodes.end());
  for (const ValueId id : open) {
    inputs.push_back(id);
    part.values[part.inputs.emplace_back(places[id])].kind = Value::kInput;
  }
  return part;
}

// The values of one call.
class Table {
 public:
  explicit Table(const Graph& graph) : graph_(graph) {}

  void put(const std::vector<ValueId>& ids, const Results& results) {
    for (std::size_t i = 0; i < ids.size(); ++i)
      values_.insert_or_assign(ids[i], std::pair(results.arrays[i], results.types[i]));
  }

  Arguments get(const std::vector<ValueId>& ids) const {
    Arguments found;
    for (const ValueId id : ids) {
      const bool is_constant = graph_.is_constant(id);
      found.arrays.emplace_back(is_constant ? graph_.array(id) : values_.at(id).first);
      found.types.push_back(is_constant ? graph_.values[id].type.type : values_.at(id).second);
    }
    return found;
  }

  void release(ValueId id) { values_.erase(id); }

  // The first time, an array that this call has made is handed over. Anything else is copied.
  Array take(ValueId id) {
    const bool is_own = graph_.values[id].kind == Value::kComputed && taken_.insert(id).second &&
                        values_.at(id).first.memory().use_count() == 1;
    const ArrayView array = get({id}).arrays[0];
    return is_own ? values_.at(id).first : converted(array, array.type());
  }

 private:
  const Graph& graph_;
  std::unordered_map<ValueId, std::pair<Array, DType>> values_;
  std::set<ValueId> taken_;
};

Results computed(const Node& node, const Arguments& inputs, const Context& context) {
  Results results;
  node.naming_errors([&] {
    results.types = node.op->infer_types(inputs.types);
    results.arrays = node.op->compute(inputs.arrays, context);
  });
  for (std::size_t i = 0; i < node.outputs.size(); ++i) {
    if (storage_type(results.types[i]) != results.arrays[i].type())
      results.types[i] = results.arrays[i].type();
  }
  return results;
}

}  // namespace

Stages::Stages(const Graph& graph, WeightCache& changing) : ends_(graph) {
  ends_.nodes.clear();
  const std::vector<int> first = stages_of(graph);
  const auto stage_of = [&](const Node& node) {
    return first[node.outputs[0]] - (node.op->is_dynamic() ? 1 : 0);
  };
  const int last = *std::max_element(first.begin(), first.end());
  stages_.resize(static_cast<std::size_t>(last) + 1);
  std::vector<bool> is_planned(graph.values.size());
  for (const Node& node : graph.nodes) {
    if (node.op->is_dynamic()) stages_.data()[stage_of(node)].dynamic.push_back(node);
    for (const ValueId id : node.outputs) is_planned[id] = !node.op->is_dynamic();
  }
  std::set<ValueId> needed(graph.outputs.begin(), graph.outputs.end());
  for (int number = last; number >= 0; --number) {
    Stage& stage = stages_.data()[number];
    const auto need = [&](ValueId id) {
      if (needed.insert(id).second) stage.released.push_back(id);
    };
    for (const Node& node : stage.dynamic)
      std::for_each(node.inputs.begin(), node.inputs.end(), need);
    std::copy_if(needed.begin(), needed.end(), std::back_inserter(stage.outputs),
                 [&](ValueId id) { return is_planned[id] && std::max(first[id], 0) == number; });
    if (stage.outputs.empty()) continue;
    const auto belongs = [&](const Node& node) {
      return !node.op->is_dynamic() && (stage_of(node) == number || stage_of(node) == kEvery);
    };
    stage.engine =
        std::make_shared<Engine>(part_of(graph, stage.outputs, belongs, stage.inputs), changing);
    std::for_each(stage.inputs.begin(), stage.inputs.end(), need);
  }
}

Results Stages::run(const Arguments& inputs, const Context& context, Pool& pool,
                    const Watch& watch) const {
  Table table(ends_);
  Results given{{}, inputs.types}, results;
  std::transform(inputs.arrays.begin(), inputs.arrays.end(), std::back_inserter(given.arrays),
                 unowned);
  table.put(ends_.inputs, given);
  for (const Stage& stage : stages_) {
    if (stage.engine)
      table.put(stage.outputs, stage.engine->run(table.get(stage.inputs), context, pool, watch));
    for (const Node& node : stage.dynamic) {
      watch.timing(node.kind, node.name, [&] {
        table.put(node.outputs, computed(node, table.get(node.inputs), context));
      });
      for (std::size_t i = 0; watch.observer && i < node.outputs.size(); ++i)
        watch.observer(ends_.values[node.outputs[i]].name, table.get(node.outputs).arrays[i]);
    }
    for (const ValueId id : stage.released) table.release(id);
  }
  results.types = table.get(ends_.outputs).types;
  for (const ValueId id : ends_.outputs) results.arrays.push_back(table.take(id));
  return results;
}

}  // namespace mxnet::core
