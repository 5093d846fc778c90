#include <algorithm>

#include "graph/passes.h"
#include "kernels/stage/kernel.h"

namespace mxnet::core {
namespace {

struct Uses {
  explicit Uses(const Graph& graph)
      : readers(graph.readers()), reader(graph.values.size()), taken(graph.nodes.size()) {
    for (NodeId id = 0; id < graph.nodes.size(); ++id) {
      const Node& node = graph.nodes[id];
      for (std::size_t i = 0; i < node.inputs.size(); ++i) {
        if (node.op->reads(i)) reader[node.inputs[i]] = id;
      }
    }
  }

  std::vector<int> readers;
  /// The last node to read each value.
  std::vector<std::optional<NodeId>> reader;
  /// Whether each node is in a step.
  std::vector<bool> taken;
};

bool has_nothing_empty(const Graph& graph, const Node& node) {
  const auto is_full = [&](ValueId id) { return graph.size(id) != 0; };
  return is_full(node.outputs[0]) && std::all_of(node.inputs.begin(), node.inputs.end(), is_full);
}

// A sequence of nodes to fuse, which grows at its end.
class Chain {
 public:
  Chain(const Graph& graph, const Uses& uses, NodeId first)
      : graph_(graph), uses_(uses), nodes_{first} {}

  const std::vector<NodeId>& nodes() const { return nodes_; }
  const Shape& shape() const { return graph_.shape(output_of(nodes_.back())); }

  // Appends the next node, skipping identities, if it has the role T and `accept(role, node,
  // value)` holds. `value` is the chain's current output.
  template <typename T, typename Accept>
  const T* take(const Accept& accept) {
    std::vector<NodeId> longer = nodes_;
    for (;;) {
      const ValueId end = output_of(longer.back());
      const std::optional<NodeId> next = uses_.reader[end];
      if (uses_.readers[end] != 1 || !next || uses_.taken[*next]) return nullptr;
      const Node& node = graph_.nodes[longer.emplace_back(*next)];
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

Step layer_step(Chain chain, bool takes_norm) {
  Step step;
  if (takes_norm && chain.follow<BatchNormParam>(on_channels)) step.norm = chain.nodes().back();
  step.addend = chain.take_sum(false);
  if (const auto* last = chain.follow<Activation>(kernels::can_fuse)) step.activation = *last;
  return finished(step, Step::kLayer, chain);
}

Step norm_step(Chain chain) {
  Step step;
  step.norm = chain.nodes().back();
  if (const auto* last = chain.follow<Activation>(kAny)) step.activation = *last;
  return finished(step, Step::kNorm, chain);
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
  if (joins || node.as<PoolingParam>() || node.as<role::Sum>() || node.as<Activation>())
    return finished({}, Step::kSingle, chain);
  // Constant weights are packed once, so they cannot absorb a BatchNorm that may change.
  if (node.is_layer())
    return layer_step(chain, node.as<ConvolutionParam>() && !graph.has_constant_weights(node));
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
  for (NodeId node = 0; node < graph.nodes.size(); ++node) {
    if (uses.taken[node]) continue;
    steps.push_back(step_from(graph, Chain(graph, uses, node)));
    for (const NodeId member : steps.back().nodes) uses.taken[member] = true;
  }
  // Each step runs in the position of its last node, where all its inputs are ready.
  std::sort(steps.begin(), steps.end(),
            [](const Step& a, const Step& b) { return a.nodes.back() < b.nodes.back(); });
  return steps;
}

}  // namespace mxnet::core
