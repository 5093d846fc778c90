#include "training/rewrite.h"

#include <algorithm>
#include <utility>

#include "graph/passes.h"
#include "kernels/common/sliding.h"
#include "kernels/gemm/gemm.h"
#include "operators/batch_norm.h"
#include "training/layers.h"

namespace mxnet::core::training {
namespace {

class Rewriter {
 public:
  explicit Rewriter(Graph& graph)
      : graph_(graph),
        old_(std::exchange(graph.nodes, {})),
        reader_(graph.values.size()),
        readers_(graph.values.size()),
        last_(graph.values.size()),
        only_last_(graph.values.size()),
        taken_(old_.size()) {
    for (NodeId id = 0; id < old_.size(); ++id) {
      for (const ValueId input : old_[id].inputs) {
        ++readers_[input];
        reader_[input] = id;
      }
    }
    for (const ValueId output : graph.outputs) ++readers_[output];
  }

  void run() {
    for (NodeId id = 0; id < old_.size(); ++id) {
      if (taken_[id]) continue;
      Node node = old_[id];
      const std::size_t images = has_only_floats(node) ? change(node) : 0;
      for (std::size_t i = 0; i < node.inputs.size(); ++i)
        node.inputs[i] = i < images ? channels_last(node.inputs[i]) : row_major(node.inputs[i]);
      if (images != 0) {
        only_last_[node.outputs[0]] = true;
        node.outputs[0] = add_twin(node.outputs[0]);
      }
      graph_.nodes.push_back(std::move(node));
    }
    for (const ValueId output : graph_.outputs) row_major(output);
  }

 private:
  bool has_only_floats(const Node& node) const {
    const auto fits = [&](ValueId id) {
      return graph_.size(id) != 0 && is_float(graph_.values[id].type.type);
    };
    return node.outputs.size() == 1 && fits(node.outputs[0]) &&
           std::all_of(node.inputs.begin(), node.inputs.end(), fits);
  }

  // Switches the node to the core's kernel or to NHWC. Returns how many leading inputs must now be
  // NHWC; if any, the output is NHWC too.
  std::size_t change(Node& node) {
    const std::vector<ValueId>& in = node.inputs;
    const Shape out = graph_.shape(node.outputs[0]);
    if (node.as<FullyConnectedParam>()) {
      const Shape& weight = graph_.shape(in[1]);
      node.op = fully_connected({element_count(out) / weight[0], weight[1], weight[0]});
      return 0;
    }
    if (const auto* param = node.as<ConvolutionParam>()) {
      const OperatorPointer own =
          convolution(describe_convolution(*param, graph_.shape(in[0]), graph_.shape(in[1])));
      if (own) node.op = own;
      return own ? 1 : 0;
    }
    if (std::none_of(in.begin(), in.end(), [&](ValueId id) { return only_last_[id]; })) return 0;
    if (const auto* norm = dynamic_cast<const BatchNormOperator*>(node.op.get())) {
      if (axis_of(norm->axis(), out) != 1) return 0;
      node.op = norm->on_last_axis(take_activation(node));
      return 1;
    }
    if (node.kind == "Pooling" && !node.as<PoolingParam>()->channels_last) {
      node.set("layout", out.size() == 3 ? "NWC" : "NHWC");
      node = Node::made(node.name, node.kind, *node.attributes, in, node.outputs[0]);
      return 1;
    }
    if (joins_channels(graph_, node)) {
      const RawAttributes last = {{"dim", "-1"}, {"num_args", std::to_string(in.size())}};
      node = Node::made(node.name, "Concat", last, in, node.outputs[0]);
      return in.size();
    }
    return suits_any_order(node, out) ? in.size() : 0;
  }

  bool suits_any_order(const Node& node, const Shape& out) const {
    const auto* sum = node.as<role::Sum>();
    const auto* other = node.as<role::Elementwise>();
    const bool broadcasts = (sum && sum->broadcasts) || (other && other->broadcasts);
    const auto fits = [&](ValueId id) {
      return broadcasts ? graph_.shape(id).size() == out.size() : graph_.shape(id) == out;
    };
    return (node.is_elementwise() ||
            (node.as<role::Identity>() && node.op->mode() == Mode::kNone)) &&
           std::all_of(node.inputs.begin(), node.inputs.end(), fits);
  }

  // Fuses an activation that is the node's only reader, and takes over its output.
  Activation take_activation(Node& node) {
    const ValueId out = node.outputs[0];
    const std::optional<NodeId> next = readers_[out] == 1 ? reader_[out] : std::nullopt;
    const auto* activation = next ? old_[*next].as<Activation>() : nullptr;
    if (!next || activation == nullptr || !kernels::clamps(*activation)) return {};
    taken_[*next] = true;
    node.outputs = old_[*next].outputs;
    return *activation;
  }

  ValueId add_twin(ValueId id) {
    Value twin{graph_.values[id].name, Value::kComputed, graph_.values[id].type};
    std::rotate(twin.type.shape.begin() + 1, twin.type.shape.begin() + 2, twin.type.shape.end());
    return last_[id].emplace(graph_.add(std::move(twin)));
  }

  void add_reorder(ValueId id, ValueId from, ValueId to) {
    graph_.nodes.push_back(
        {graph_.values[id].name, "reorder", reorder(graph_.shape(id), from == id), {from}, {to}});
  }

  ValueId channels_last(ValueId id) {
    if (const std::optional<ValueId> known = last_[id]) return *known;
    const ValueId twin = add_twin(id);
    add_reorder(id, id, twin);
    return twin;
  }

  ValueId row_major(ValueId id) {
    if (only_last_[id]) add_reorder(id, channels_last(id), id);
    only_last_[id] = false;
    return id;
  }

  Graph& graph_;
  std::vector<Node> old_;
  // Indexed by the values of the original graph.
  std::vector<std::optional<NodeId>> reader_;
  std::vector<int> readers_;
  std::vector<std::optional<ValueId>> last_;
  /// Whether the value exists only in NHWC so far.
  std::vector<bool> only_last_;
  /// For each node, whether it has been fused into an earlier one.
  std::vector<bool> taken_;
};

}  // namespace

Graph rewritten(Graph graph) {
  if (kernels::prefer_own_kernels()) Rewriter(graph).run();
  return graph;
}

}  // namespace mxnet::core::training
