#include <algorithm>
#include <map>

#include "graph/passes.h"

namespace mxnet::core {
namespace {

// How many floats of a layer's input fit one thread's share of the cache, together with its output.
constexpr Index kCachedFloats = Index{1} << 21;

// A placeholder operator for slices and joins. The pass sets their shapes, and `lay_out` needs only
// their roles.
class PlaceholderOperator final : public Operator {
 public:
  explicit PlaceholderOperator(Role role) : role_(std::move(role)) {}

  Role role() const override { return role_; }
  void forward(const Forward& /*call*/) const override {
    throw std::logic_error("a marker was run");
  }

 private:
  Role role_;
};

struct Slicing {
  ValueId source = 0;  ///< The input whose first axis is cut.
  std::vector<NodeId> nodes = {};
  Index samples = 0;  ///< Per slice.
};

// Whether the node processes samples independently, given which values are sliced along the batch.
bool by_sample(const Graph& graph, const Node& node, const std::vector<bool>& is_cut) {
  const std::vector<ValueId>& inputs = node.inputs;
  const auto cut = [&](ValueId id) {
    return is_cut[id] && graph.shape(id).size() == graph.shape(node.outputs[0]).size() &&
           is_float(graph.values[node.outputs[0]].type.type);
  };
  const auto whole = [&](ValueId id) {
    return !is_cut[id] && graph.values[id].kind != Value::kComputed;
  };
  const auto* norm = node.as<BatchNormParam>();
  // An operand that is the same for every sample, such as PReLU's slopes.
  const auto is_shared = [&](std::size_t i) {
    const Shape shape = node.op->operand_shape(graph.shapes(inputs), i);
    return whole(inputs[i]) &&
           (shape.size() < graph.shape(node.outputs[0]).size() || shape[0] == 1);
  };
  if (inputs.size() == 2 && node.op->block_function() && cut(inputs[0]) && is_shared(1))
    return true;
  if (node.as<ConvolutionParam>() || node.as<DeconvolutionParam>() ||
      (norm != nullptr && norm->axis > 0) ||
      (node.op->keeps_samples_apart() && node.outputs.size() == 1)) {
    return cut(inputs[0]) && std::all_of(inputs.begin() + 1, inputs.end(), whole);
  }
  const auto* concat = node.as<role::Concat>();
  return (node.is_elementwise() || node.as<role::Identity>() || node.as<PoolingParam>() ||
          (concat != nullptr && concat->axis > 0)) &&
         std::all_of(inputs.begin(), inputs.end(), cut);
}

Slicing slicing_of(const Graph& graph, const std::vector<Step>& steps, Index threads) {
  const auto read_by = [&](const Step& step) { return graph.nodes[step.nodes[0]].inputs[0]; };
  if (steps.empty() || graph.nodes[steps[0].nodes[0]].inputs.empty()) return {};
  Slicing slicing{read_by(steps[0])};
  const Shape& source = graph.shape(slicing.source);
  if (source.size() < 3 || source[0] < 2) return {};
  std::vector<bool> is_cut(graph.values.size());
  is_cut[slicing.source] = true;
  std::vector<NodeId> seen;
  std::vector<int> unread = graph.readers();
  Index largest = 0, live = graph.size(slicing.source);
  for (const Step& step : steps) {
    // Values that wait for a later step, as in skip connections, take up the cache too.
    const Index waiting = live / 2;
    for (const NodeId id : step.nodes) {
      const Node& node = graph.nodes[seen.emplace_back(id)];
      if (!by_sample(graph, node, is_cut)) return slicing;
      is_cut[node.outputs[0]] = true;
      live += graph.size(node.outputs[0]);
      for (const ValueId input : node.inputs) {
        if (is_cut[input] && --unread[input] == 0) live -= graph.size(input);
      }
    }
    largest = std::max({largest, waiting, graph.size(graph.nodes[seen.back()].outputs[0])});
    // Joining the slices is a copy, so do it at the first step whose result fits the cache.
    if (&step != steps.data() &&
        std::max(waiting, graph.size(read_by(step))) > kCachedFloats * threads) {
      const Index per_sample = std::max<Index>(1, largest / source[0]);
      slicing.samples = std::max<Index>(1, kCachedFloats / per_sample) * threads;
      slicing.nodes.insert(slicing.nodes.end(), seen.begin(), seen.end());
      seen.clear();
    }
  }
  return slicing;
}

}  // namespace

bool slice(Graph& graph, const std::vector<Step>& steps, Index threads) {
  const Slicing slicing = slicing_of(graph, steps, threads);
  if (slicing.nodes.empty() || slicing.samples >= graph.shape(slicing.source)[0]) return false;
  const Index batch = graph.shape(slicing.source)[0];
  std::vector<Node> nodes;
  std::map<ValueId, std::vector<ValueId>> pieces;
  for (Index first = 0; first < batch; first += slicing.samples) {
    const auto piece_of = [&](ValueId whole) {
      Value piece{graph.values[whole].name, Value::kComputed, graph.values[whole].type};
      piece.type.shape[0] = std::min(slicing.samples, batch - first);
      return std::vector{pieces[whole].emplace_back(graph.add(std::move(piece)))};
    };
    const role::Part part{graph.size(slicing.source) / batch * first};
    nodes.emplace_back("", "slice", std::make_shared<PlaceholderOperator>(part),
                       std::vector{slicing.source}, piece_of(slicing.source));
    for (const NodeId id : slicing.nodes) {
      Node& node = nodes.emplace_back(graph.nodes[id]);
      for (ValueId& input : node.inputs) {
        if (pieces.count(input) != 0) input = pieces[input].back();
      }
      node.outputs = piece_of(node.outputs[0]);
    }
  }
  std::vector<bool> sliced(graph.nodes.size());
  const auto join = std::make_shared<PlaceholderOperator>(role::Concat{0});
  for (const NodeId id : slicing.nodes) {
    const Node& node = graph.nodes[id];
    nodes.emplace_back(node.name, "join", join, pieces[node.outputs[0]], node.outputs);
    sliced[id] = true;
  }
  for (NodeId id = 0; id < sliced.size(); ++id) {
    if (!sliced[id]) nodes.push_back(std::move(graph.nodes[id]));
  }
  graph.nodes = std::move(nodes);
  prune(graph);
  return true;
}

}  // namespace mxnet::core
