#include <algorithm>

#include "graph/passes.h"
#include "graph/slots.h"
#include "kernels/sliding.h"
#include "runtime/actions.h"

namespace mxnet::core {
namespace {

using fused::Layout;

// A value's memory as a tensor with its channels last, each block counting as a sample.
Shape as_channels_last(Shape shape, Index block) {
  shape[0] *= shape[1] / block;
  return joined(without(shape, 1), {block});
}

class Planner {
 public:
  Planner(const Graph& graph, Weights& weights)
      : graph_(graph), weights_(weights), slots_(graph, weights, plan_) {}

  Plan plan(const std::vector<Step>& steps) {
    for (const Step& step : steps) {
      graph_.nodes[step.nodes[0]].blamed([&] { add(step); });
    }
    for (const ValueId id : graph_.inputs) plan_.inputs.push_back(graph_.values[id].type);
    for (const ValueId id : graph_.outputs) {
      slots_.deliver(id, plan_.outputs.size());
      plan_.outputs.push_back(graph_.values[id].type);
    }
    plan_.prepared_count = preparations_.size();
    return std::move(plan_);
  }

 private:
  // An action, but for its names and outputs.
  struct Draft {
    std::vector<SlotId> inputs;
    Layout layout;
    Run run;
    std::optional<std::size_t> overwrites = {};
    std::string note = {};
  };

  void add(const Step& step) {
    const Node &first = graph_.nodes[step.nodes.front()], &last = graph_.nodes[step.nodes.back()];
    if (step.kind == Step::kSingle && renames(first)) return;
    Draft draft = step.kind == Step::kLayer       ? layer(step)
                  : step.kind == Step::kNorm      ? norm(step)
                  : step.kind == Step::kAttention ? attention(step)
                                                  : single(first);
    Action action{"", first.name,           std::move(draft.inputs),
                  {}, std::move(draft.run), draft.overwrites};
    for (const NodeId id : step.nodes)
      action.what += (id == step.nodes[0] ? "" : "+") + graph_.nodes[id].kind;
    if (!draft.note.empty()) action.what += " (" + draft.note + ")";
    for (const ValueId id : last.outputs) {
      action.outputs.push_back(slots_.fresh(id, draft.layout));
      action.names.push_back(graph_.values[id].name);
    }
    plan_.actions.push_back(std::move(action));
  }

  // Whether the node needs no action.
  bool renames(const Node& node) {
    const auto* part = node.as<role::Part>();
    if (part == nullptr && !graph_.only_renames(node)) return false;
    const ValueId in = node.inputs[0], out = node.outputs[0];
    const bool same = graph_.shape(in) == graph_.shape(out);
    slots_.define(out, same ? slots_.of(in)
                            : slots_.alias(slots_.plain(in), graph_.shape(out), {},
                                           part != nullptr ? part->first : 0));
    return true;
  }

  Layout image_layout(ValueId id) {
    const Layout layout = slots_.layout_of(id);
    return layout.by_features ? Layout() : layout;
  }

  void append_plain(const Node& node, std::size_t first, std::vector<SlotId>& slots) {
    for (std::size_t i = first; i < node.inputs.size(); ++i) {
      slots.push_back(node.op->reads(i) ? slots_.plain(node.inputs[i])
                                        : slots_.unread(node.inputs[i]));
    }
  }

  std::vector<SlotId> all_in(Layout layout, const Node& node) {
    std::vector<SlotId> slots;
    slots.reserve(node.inputs.size());
    for (const ValueId id : node.inputs) slots.push_back(slots_.in(layout, slots_.of(id)));
    return slots;
  }

  std::pair<fused::Kernel, SlotId> kernel_and_data(const Node& node, const fused::Fusion& fusion) {
    const ValueId in = node.inputs[0];
    const Shape &data = graph_.shape(in), &weight = graph_.shape(node.inputs[1]);
    if (const auto* param = node.as<ConvolutionParam>()) {
      return {fused::convolution(describe_convolution(*param, data, weight), fusion,
                                 slots_.layout_of(in)),
              slots_.of(in)};
    }
    const Shape rows{graph_.size(in) / weight[1], weight[1]};
    return {fused::fully_connected({rows[0], rows[1], weight[0]}, fusion),
            data.back() == weight[1] ? slots_.of(in) : slots_.alias(slots_.plain(in), rows, {})};
  }

  Draft layer(const Step& step) {
    const Node& node = graph_.nodes[step.nodes[0]];
    const bool sum = step.addend.has_value();
    const auto [kernel, data] = kernel_and_data(node, {sum, step.activation});
    Draft draft{{slots_.in(kernel.data, data)}, kernel.out, {}, {}, kernel.name};
    if (step.addend) {
      draft.overwrites = draft.inputs.size();
      draft.inputs.push_back(slots_.in(kernel.out, slots_.of(*step.addend)));
    }
    if (graph_.is_fixed_layer(node)) {
      const Array bias(DType::kFloat32, {graph_.shape(node.inputs[1])[0]});
      node.inputs.size() > 2 ? convert(graph_.array(node.inputs[2]), bias) : fill(bias, 0);
      draft.run = actions::fixed_layer(
          kernel, sum,
          {weights_.fixed(graph_, node.inputs[1], kernel.packing), {bias.memory(), bias.data()}});
      return draft;
    }
    const Node* norm = step.norm ? &graph_.nodes[*step.norm] : nullptr;
    append_plain(node, 1, draft.inputs);
    if (norm != nullptr) append_plain(*norm, 1, draft.inputs);
    // The slices of a batch, and the steps of a recurrent cell, prepare their parameters once.
    auto& shared = preparations_[{{draft.inputs.begin() + (sum ? 2 : 1), draft.inputs.end()},
                                  norm != nullptr ? norm->op.get() : nullptr,
                                  kernel.packing.form}];
    if (!shared) {
      shared = std::make_shared<actions::Preparation>(actions::Preparation{
          preparations_.size() - 1, weights_.changing(), node.inputs.size() > 2,
          norm != nullptr ? std::optional(*norm->as<BatchNormParam>()) : std::nullopt});
    }
    draft.run = actions::changing_layer(kernel, sum, shared);
    return draft;
  }

  Draft norm(const Step& step) {
    const Node& node = graph_.nodes[step.nodes[0]];
    const Layout layout = image_layout(node.inputs[0]);
    Draft draft{{slots_.in(layout, slots_.of(node.inputs[0]))},
                layout,
                actions::norm(graph_, step, layout.block),
                0};
    append_plain(node, 1, draft.inputs);
    return draft;
  }

  Draft attention(const Step& step) {
    const Node &scoring = graph_.nodes[step.nodes.front()],
               &mixing = graph_.nodes[step.nodes.back()];
    Draft draft{{slots_.plain(scoring.inputs.front()), slots_.plain(scoring.inputs.back()),
                 slots_.plain(mixing.inputs[mixing.as<role::Interleaved>() ? 0 : 1])},
                {},
                actions::attention(graph_, step)};
    if (step.addend) draft.inputs.push_back(slots_.plain(*step.addend));
    append_plain(graph_.nodes[step.softmax], 1, draft.inputs);
    return draft;
  }

  Draft single(const Node& node) {
    const auto all = [&](const auto& test) {
      return std::all_of(node.inputs.begin(), node.inputs.end(), test);
    };
    const ValueId out = node.outputs[0];
    const auto has_floats = [&](ValueId id) { return is_float(graph_.values[id].type.type); };
    const bool floats = has_floats(out) && all(has_floats);
    const auto* pooling = node.as<PoolingParam>();
    const auto* concat = node.as<role::Concat>();

    if (floats && node.by_element() &&
        all([&](ValueId id) { return graph_.shape(id) == graph_.shape(out); })) {
      const Layout layout = slots_.layout_of(node.inputs[0]);
      return {all_in(layout, node), layout, actions::single(node.op), 0};
    }
    if (pooling != nullptr && !pooling->channels_last && image_layout(node.inputs[0]).block > 1) {
      const Layout layout = image_layout(node.inputs[0]);
      PoolingParam param = *pooling;
      param.channels_last = true;
      return {all_in(layout, node), layout,
              actions::pool(param, as_channels_last(graph_.shape(node.inputs[0]), layout.block),
                            as_channels_last(graph_.shape(out), layout.block))};
    }
    if (concat != nullptr && floats) return join(node, axis_of(concat->axis, graph_.shape(out)));
    Draft draft{{}, {}, actions::single(node.op)};
    append_plain(node, 0, draft.inputs);
    return draft;
  }

  // Whole samples join in any layout. Channels join in a block that one of the parts has and that
  // divides them all, since whole blocks join as rows do, and failing that with the channels last.
  Draft join(const Node& node, std::size_t axis) {
    Shapes parts;
    std::vector<Index> blocks;
    for (const ValueId id : node.inputs) {
      parts.push_back(graph_.shape(id));
      blocks.push_back(image_layout(id).block);
    }
    const auto in = [&](Index block) {
      return Draft{
          all_in({block}, node), {block}, actions::concat(static_cast<Index>(axis), parts)};
    };
    const auto is_empty = [](const Shape& part) { return element_count(part) == 0; };
    const bool all_plain = *std::max_element(blocks.begin(), blocks.end()) == 1;
    if (axis > 1 || all_plain || std::any_of(parts.begin(), parts.end(), is_empty)) return in(1);
    if (axis == 0) return in(blocks[0]);
    for (const Index block : {8, 16}) {
      const auto fits = [&](const Shape& part) { return part[1] % block == 0; };
      if (std::count(blocks.begin(), blocks.end(), block) != 0 &&
          std::all_of(parts.begin(), parts.end(), fits)) {
        return in(block);
      }
    }
    Draft draft{{}, {graph_.shape(node.outputs[0])[1]}, {}};
    for (std::size_t i = 0; i < parts.size(); ++i) {
      draft.inputs.push_back(slots_.in({parts[i][1]}, slots_.of(node.inputs[i])));
      parts[i] = as_channels_last(parts[i], parts[i][1]);
    }
    draft.run = actions::concat(-1, parts);
    return draft;
  }

  const Graph& graph_;
  Weights& weights_;
  Plan plan_;
  Slots slots_;
  std::map<std::tuple<std::vector<SlotId>, const Operator*, Shape>,
           std::shared_ptr<actions::Preparation>>
      preparations_;
};

}  // namespace

Plan lay_out(const Graph& graph, const std::vector<Step>& steps, Weights& weights) {
  return Planner(graph, weights).plan(steps);
}

}  // namespace mxnet::core
