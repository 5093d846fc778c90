#include <algorithm>
#include <map>
#include <set>

#include "graph/passes.h"
#include "kernels/layers/select.h"

namespace mxnet::core {
namespace {

struct Uses {
  explicit Uses(const Graph& graph)
      : readers(graph.readers()), reading(graph.values.size()), taken(graph.nodes.size()) {
    for (NodeId id = 0; id < graph.nodes.size(); ++id) {
      const Node& node = graph.nodes[id];
      for (std::size_t i = 0; i < node.inputs.size(); ++i) {
        if (node.op->reads(i)) reading[node.inputs[i]].push_back(id);
      }
    }
  }

  std::vector<int> readers;
  /// The nodes that read each value.
  std::vector<std::vector<NodeId>> reading;
  /// Whether each node is in a step.
  std::vector<bool> taken;
};

bool has_nothing_empty(const Graph& graph, const Node& node) {
  const auto is_full = [&](ValueId id) { return graph.size(id) != 0; };
  return is_full(node.outputs[0]) && std::all_of(node.inputs.begin(), node.inputs.end(), is_full);
}

// Bounds a formula's scratch memory, and the time to search for its end.
constexpr std::size_t kLongestFormula = 32;

bool is_term(const Graph& graph, const Node& node) {
  const auto has_floats = [&](ValueId id) { return is_float(graph.values[id].type.type); };
  return has_nothing_empty(graph, node) && !graph.is_alias(node) && has_floats(node.outputs[0]) &&
         std::all_of(node.inputs.begin(), node.inputs.end(), has_floats) &&
         node.op->block_function();
}

// A sequence of nodes to fuse, which grows at its end.
class Chain {
 public:
  Chain(const Graph& graph, const Uses& uses, std::vector<NodeId> first)
      : graph_(graph), uses_(uses), nodes_(std::move(first)) {}

  const std::vector<NodeId>& nodes() const { return nodes_; }
  const Shape& shape() const { return graph_.shape(output_of(nodes_.back())); }

  // Appends the next node, skipping identities, if it has the role T and `accept(role, node,
  // value)` holds. `value` is the chain's current output.
  template <typename T, typename Accept>
  const T* take(const Accept& accept) {
    std::vector<NodeId> longer = nodes_;
    for (;;) {
      const ValueId end = output_of(longer.back());
      const std::vector<NodeId>& next = uses_.reading[end];
      if (uses_.readers[end] != 1 || next.empty() || uses_.taken[next[0]]) return nullptr;
      const Node& node = graph_.nodes[longer.emplace_back(next[0])];
      if (node.as<role::Identity>() && graph_.is_alias(node)) continue;
      const T* found = node.as<T>();
      if (found == nullptr || !has_nothing_empty(graph_, node) || !accept(*found, node, end))
        return nullptr;
      nodes_ = std::move(longer);
      return found;
    }
  }

  // As `take`, but the chain must be the node's first input.
  template <typename T, typename Accept>
  const T* follow(const Accept& accept) {
    return take<T>([&](const T& role, const Node& node, ValueId end) {
      return node.inputs[0] == end && accept(role);
    });
  }

  // Appends an add that keeps the chain's shape, and returns its other operand.
  std::optional<ValueId> take_sum(bool broadcast) {
    ValueId other = 0;
    const auto fits = [&](const role::Sum& /*role*/, const Node& node, ValueId end) {
      other = node.inputs[node.inputs[0] == end ? 1 : 0];
      return graph_.shape(broadcast ? node.outputs[0] : other) == shape() &&
             is_float(graph_.values[other].type.type);
    };
    return take<role::Sum>(fits) ? std::optional(other) : std::nullopt;
  }

  // Appends as many elementwise nodes of the chain's shape as leave just one value that others
  // read. They may branch and join again, as in x * sigmoid(x).
  void take_terms() {
    std::vector<NodeId> longer = nodes_;
    std::map<ValueId, int> unread;
    std::set<NodeId> waiting;
    for (std::size_t count = 0; count < kLongestFormula; ++count) {
      const ValueId end = output_of(longer.back());
      unread[end] = uses_.readers[end];
      waiting.insert(uses_.reading[end].begin(), uses_.reading[end].end());
      if (waiting.empty() || uses_.taken[*waiting.begin()]) return;
      const Node& node = graph_.nodes[longer.emplace_back(*waiting.begin())];
      waiting.erase(waiting.begin());
      const bool computes = is_term(graph_, node);
      const bool passes_on =
          node.as<role::Identity>() && graph_.is_alias(node) && node.inputs.size() == 1;
      if (!(computes || passes_on) || graph_.shape(node.outputs[0]) != shape()) return;
      for (const ValueId input : node.inputs) {
        if (unread.count(input) != 0 && --unread[input] == 0) unread.erase(input);
      }
      if (computes && unread.empty()) nodes_ = longer;
    }
  }

 private:
  ValueId output_of(NodeId node) const { return graph_.nodes[node].outputs[0]; }

  const Graph& graph_;
  const Uses& uses_;
  std::vector<NodeId> nodes_;
};

constexpr auto kAny = [](const auto& /*role*/) { return true; };

bool on_channels(const BatchNormParam& param) { return param.axis == 1; }

Step finished(Step step, Step::Kind kind, Chain chain, bool takes_quant = true) {
  if (const auto* quant = takes_quant ? chain.follow<micro::QuantParams>(kAny) : nullptr)
    step.quant = *quant;
  step.kind = kind;
  step.nodes = chain.nodes();
  return step;
}

Step layer_step(const Graph& graph, const Node& node, Chain chain) {
  const auto* convolution = node.as<ConvolutionParam>();
  Step step;
  // Constant weights are packed once, so they cannot absorb a BatchNorm that may change.
  if (convolution && !graph.has_constant_weights(node) && chain.follow<BatchNormParam>(on_channels))
    step.norm = chain.nodes().back();
  const bool has_small_groups = convolution != nullptr && convolution->groups > 1 &&
                                graph.shape(node.inputs[1])[1] < kernels::kLeastGroup;
  if (node.is_layer() && !has_small_groups) step.addend = chain.take_sum(false);
  if (const auto* last = chain.follow<Activation>(kernels::clamps)) step.activation = *last;
  return finished(step, Step::kLayer, chain);
}

Step norm_step(Chain chain) {
  Step step;
  step.norm = chain.nodes().back();
  if (const auto* last = chain.follow<Activation>(kernels::clamps)) step.activation = *last;
  return finished(step, Step::kNorm, chain);
}

Step with_formula(const Step& step, std::size_t head, Chain chain) {
  chain.take_terms();
  if (chain.nodes().size() == head) return step;
  Step longer = finished(step, step.kind, chain);
  longer.formula = longer.nodes.size() - head;
  return longer;
}

// Whether the step may run as a kernels::Stage, on whose results a formula can follow.
bool takes_formula(const Graph& graph, const Step& step) {
  const Node& node = graph.nodes[step.nodes[0]];
  return !kernels::in_bytes(step.quant) && (step.kind == Step::kLayer || step.kind == Step::kNorm ||
                                            node.as<PoolingParam>() || joins_channels(graph, node));
}

bool starts_formula(const Graph& graph, const Node& node) {
  const auto is_whole = [&](ValueId id) { return graph.shape(id) == graph.shape(node.outputs[0]); };
  return is_term(graph, node) && std::any_of(node.inputs.begin(), node.inputs.end(), is_whole);
}

// Whether the node is a batched matmul that does not broadcast its batch axes.
bool is_stacked_product(const Graph& graph, const Node& node) {
  if (!node.as<DotParam>() || !node.as<DotParam>()->batch) return false;
  const Shape &a = graph.shape(node.inputs[0]), &b = graph.shape(node.inputs[1]);
  return a.size() > 2 && a.size() == b.size() && std::equal(a.begin(), a.end() - 2, b.begin());
}

std::optional<Step> attention_step(const Graph& graph, Chain chain) {
  Step step;
  while (const auto* scale = chain.follow<role::Scale>(kAny)) step.scale *= scale->factor;
  step.addend = chain.take_sum(true);
  const auto by_row = [&](const SoftmaxParam& param) {
    return !param.log && axis_of(param.axis, chain.shape()) == chain.shape().size() - 1;
  };
  if (!chain.follow<SoftmaxParam>(by_row)) return std::nullopt;
  step.softmax = chain.nodes().back();
  const auto mixes = [&](const DotParam& param, const Node& node, ValueId weights) {
    return node.inputs[0] == weights && !param.transpose_a && is_stacked_product(graph, node);
  };
  const auto interleaves = [](const role::Interleaved& role, const Node& node, ValueId weights) {
    return role.mixes && node.inputs[1] == weights;
  };
  if (!chain.take<DotParam>(mixes) && !chain.take<role::Interleaved>(interleaves))
    return std::nullopt;
  step.mixing = chain.nodes().back();
  return finished(step, Step::kAttention, chain, false);
}

Step step_from(const Graph& graph, Chain chain) {
  const Node& node = graph.nodes[chain.nodes()[0]];
  const auto* norm = node.as<BatchNormParam>();
  const auto* interleaved = node.as<role::Interleaved>();
  Step single = finished({}, Step::kSingle, chain, false);
  if (!has_nothing_empty(graph, node)) return single;
  const bool joins = joins_channels(graph, node);
  if (joins && chain.follow<BatchNormParam>(on_channels)) return norm_step(chain);
  if (joins || node.as<PoolingParam>()) return finished({}, Step::kSingle, chain);
  if (node.is_layer() || node.as<DeconvolutionParam>()) return layer_step(graph, node, chain);
  if (norm != nullptr && on_channels(*norm)) return norm_step(chain);
  if (is_stacked_product(graph, node) || (interleaved != nullptr && !interleaved->mixes)) {
    return attention_step(graph, chain).value_or(single);
  }
  return single;
}

}  // namespace

bool joins_channels(const Graph& graph, const Node& node) {
  const auto* concat = node.as<role::Concat>();
  return concat != nullptr && axis_of(concat->axis, graph.shape(node.outputs[0])) == 1 &&
         std::all_of(node.inputs.begin(), node.inputs.end(),
                     [&](ValueId id) { return graph.is_image(id); });
}

std::vector<Step> fuse(const Graph& graph) {
  Uses uses(graph);
  std::vector<Step> steps;
  const auto kept = [&](const Step& step) {
    for (const NodeId member : step.nodes) uses.taken[member] = true;
    return step;
  };
  // The fixed patterns come first, so that no formula takes their nodes.
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const Node& node = graph.nodes[id];
    if (uses.taken[id] || is_term(graph, node) || graph.is_alias(node) ||
        node.as<micro::QuantParams>())
      continue;
    steps.push_back(kept(step_from(graph, Chain(graph, uses, {id}))));
  }
  for (Step& step : steps) {
    if (takes_formula(graph, step))
      step = kept(with_formula(step, step.nodes.size(), Chain(graph, uses, step.nodes)));
  }
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    if (uses.taken[id]) continue;
    const Chain chain(graph, uses, {id});
    steps.push_back(kept(starts_formula(graph, graph.nodes[id])
                             ? with_formula(finished({}, Step::kFormula, chain, false), 0, chain)
                             : finished({}, Step::kSingle, chain, false)));
  }
  // Each step runs in the position of its last node, where all its inputs are ready.
  std::sort(steps.begin(), steps.end(),
            [](const Step& a, const Step& b) { return a.nodes.back() < b.nodes.back(); });
  return steps;
}

}  // namespace mxnet::core
