#include <algorithm>
#include <utility>

#include "graph/passes.h"

namespace mxnet::core {
namespace {

// Each sweep resolves the initial states of one layer of recurrent cells.
constexpr int kMostSweeps = 256;

class Solver {
 public:
  explicit Solver(Graph& graph) : graph_(graph), origins_(graph.values.size()) {
    for (ValueId id = 0; id < graph.values.size(); ++id) {
      origins_[id] = id;
      if (graph.values[id].kind == Value::kComputed) shape(id) = {kAnyRank};
      if (known(id)) check_limits(shape(id));
    }
    for (const Node& node : graph.nodes) pending_.push_back(&node);
  }

  // Infers each node whose inputs are known. Returns whether an unknown input shape was resolved.
  bool sweep(bool learns) {
    bool learnt = false;
    std::vector<const Node*> waiting;
    for (const Node* node : pending_) {
      node->naming_errors([&] {
        if (node->op->is_dynamic()) {
          if (learns)
            refuse("the shapes of its outputs depend on the data, so only a run gives them");
          return;
        }
        if (learns && !ready(*node)) learnt = learn_from(*node) || learnt;
        if (ready(*node)) return solve(*node);
        waiting.push_back(node);
        const auto open = std::find_if_not(node->inputs.begin(), node->inputs.end(),
                                           [&](ValueId id) { return known(id); });
        for (const ValueId output : node->outputs) origins_[output] = origins_[*open];
      });
    }
    pending_ = std::move(waiting);
    return learnt;
  }

  void require_all() const {
    const auto require = [&](ValueId id) {
      if (known(id)) return;
      refuse("cannot infer the shape of " + printable(graph_.values[origins_[id]].name));
    };
    for (const Node* node : pending_)
      std::for_each(node->inputs.begin(), node->inputs.end(), require);
    std::for_each(graph_.outputs.begin(), graph_.outputs.end(), require);
  }

 private:
  Shape& shape(ValueId id) { return graph_.values[id].type.shape; }
  bool known(ValueId id) const { return is_known(graph_.shape(id)); }

  bool ready(const Node& node) const {
    return std::all_of(node.inputs.begin(), node.inputs.end(),
                       [&](ValueId id) { return known(id); });
  }

  void solve(const Node& node) {
    std::vector<ArrayType> inputs = types_read_by(node);
    const std::vector<ArrayType> outputs = node.op->infer(inputs);
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
      if (!node.inputs.empty() || is_known(outputs[i].shape)) check_limits(outputs[i].shape);
      graph_.values[node.outputs[i]].type = outputs[i];
    }
  }

  std::vector<ArrayType> types_read_by(const Node& node) const {
    std::vector<ArrayType> types;
    types.reserve(node.inputs.size());
    for (const ValueId id : node.inputs) types.push_back(graph_.values[id].type);
    return types;
  }

  // Deduces a node's unknown input shapes from its known ones.
  bool learn_from(const Node& node) {
    const auto other =
        std::find_if(node.inputs.begin(), node.inputs.end(), [&](ValueId id) { return known(id); });
    if (other == node.inputs.end()) return false;
    Shapes wanted(node.inputs.size(), shape(*other));
    const auto* concat = node.as<role::Concat>();
    if (node.subgraphs && known(node.inputs[0])) {
      std::vector<ArrayType> types = types_read_by(node);
      node.op->infer(types);
      for (std::size_t i = 0; i < types.size(); ++i) wanted[i] = types[i].shape;
    } else if (node.op->completes() && known(node.inputs[0])) {
      wanted = graph_.shapes(node.inputs);
      node.op->infer_shapes(wanted);
    } else if (!(node.is_elementwise() && node.op->completes()) && concat == nullptr) {
      return false;
    }
    bool learnt = false;
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      if (concat != nullptr) wanted[i][axis_of(concat->axis, wanted[i])] = kUnknown;
      if (!known(node.inputs[i])) learnt = learn(node.inputs[i], wanted[i]) || learnt;
    }
    return learnt;
  }

  // If `id` is computed from a value of unknown shape, this guesses that the batch axis has not
  // moved. A wrong guess fails when the nodes in between are inferred.
  bool learn(ValueId id, const Shape& wanted) {
    Shape& open = shape(origins_[id]);
    if (is_known(open)) return false;
    if (origins_[id] == id && is_known(wanted)) {
      complete(printable(graph_.values[id].name), open, wanted);
    } else {
      const auto axis = std::find(open.begin(), open.end(), kUnknown);
      if (axis == open.end() || wanted.empty()) return false;
      *axis = wanted.begin()[wanted.size() == open.size() ? axis - open.begin() : 0];
    }
    if (is_known(open)) check_limits(open);
    return is_known(open);
  }

  Graph& graph_;
  std::vector<const Node*> pending_;
  /// For each value whose shape is unknown, an input or constant that it waits for.
  std::vector<ValueId> origins_;
};

}  // namespace

void infer(Graph& graph) {
  Solver solver(graph);
  for (int sweeps = 0; sweeps < kMostSweeps && solver.sweep(true);) ++sweeps;
  solver.require_all();
}

void infer_constants(Graph& graph) {
  // An input's declared shape is not binding, so hide it.
  Shapes declared;
  for (const ValueId id : graph.inputs) {
    declared.push_back(std::exchange(graph.values[id].type.shape, {kAnyRank}));
  }
  Solver(graph).sweep(false);
  for (std::size_t i = 0; i < declared.size(); ++i)
    graph.values[graph.inputs[i]].type.shape = declared[i];
}

}  // namespace mxnet::core
