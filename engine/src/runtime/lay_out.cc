#include <algorithm>

#include "kernels/norm/mapping.h"
#include "kernels/pool/channels_last.h"
#include "runtime/drafts.h"
#include "runtime/planning.h"

namespace mxnet::core {
namespace {

using kernels::Layout;

// The approximate memory of an action, including its slots and closures.
constexpr Index kActionBytes = 2048;

// The NHWC shape of a channel-blocked tensor, with each block treated as a sample.
Shape as_channels_last(Shape shape, Index block) {
  shape[0] *= shape[1] / block;
  return joined(without(shape, 1), {block});
}

class Planner {
 public:
  Planner(const Graph& graph, Weights& weights)
      : graph_(graph), slots_(graph, weights, plan_), layers_(graph, weights, slots_, plan_) {}

  Plan plan(std::vector<Step> steps) {
    if (graph_.bfloat16) layers_.round_early(steps);
    for (const Step& step : steps) {
      graph_.nodes[step.nodes[0]].naming_errors([&] { add(step); });
    }
    for (const ValueId id : graph_.inputs) plan_.inputs.push_back(graph_.values[id].type);
    for (const ValueId id : graph_.outputs) {
      slots_.deliver(id, plan_.outputs.size());
      plan_.outputs.push_back(graph_.values[id].type);
    }
    plan_.other_bytes += kActionBytes * static_cast<Index>(plan_.actions.size());
    return std::move(plan_);
  }

 private:
  Draft of_kernel(const kernels::Kernel& kernel, SlotId data, const Bind& bind) {
    Draft draft{{slots_.in(kernel.data, data)}};
    draft.use(kernel, bind);
    draft.own_loops = true;
    return draft;
  }

  void add(const Step& step) {
    if (step.kind == Step::kView) return add_views(step);
    if (step.kind == Step::kSingle && renames(graph_.nodes[step.nodes[0]])) return;
    std::vector<NodeId> nodes = step.nodes;
    Draft draft = draft_of(step);
    if (step.kind != Step::kFormula && step.formula != 0) {
      if (draft.stage) {
        append_formula(graph_, slots_, step, draft);
      } else {
        const auto formula = nodes.end() - static_cast<std::ptrdiff_t>(step.formula);
        add_action(std::move(draft), {nodes.begin(), formula}, graph_.nodes[formula[-1]].outputs);
        nodes.erase(nodes.begin(), formula);
        draft = formula_draft(graph_, slots_, step);
      }
    }
    const std::vector<ValueId>& outputs = graph_.nodes[nodes.back()].outputs;
    add_action(std::move(draft), nodes, outputs);
    if (kernels::in_bytes(step.quant)) put_on(step.quant, outputs[0], outputs[0]);
  }

  // For the nodes before the step's formula, if there are any.
  Draft draft_of(Step step) {
    if (step.kind == Step::kFormula) return formula_draft(graph_, slots_, step);
    if (step.formula != 0) step.quant = {};
    return step.kind == Step::kLayer       ? layers_.layer(step)
           : step.kind == Step::kNorm      ? norm(step)
           : step.kind == Step::kAttention ? attention(step)
                                           : single(graph_.nodes[step.nodes[0]], step.quant);
  }

  void add_views(const Step& step) {
    const std::vector<ValueId>& outputs = graph_.nodes[step.nodes.back()].outputs;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (std::optional<Draft> draft = view_draft(graph_, slots_, step, i))
        add_action(std::move(*draft), step.nodes, {outputs[i]});
    }
  }

  void add_action(Draft draft, const std::vector<NodeId>& nodes,
                  const std::vector<ValueId>& outputs) {
    Action action{"", graph_.nodes[nodes[0]].name, std::move(draft.inputs),
                  {}, std::move(draft.run),        draft.overwrites};
    action.stage = std::move(draft.stage);
    action.bind = std::move(draft.bind);
    action.own_loops = action.stage || draft.own_loops;
    for (const NodeId id : nodes)
      action.what += (id == nodes[0] ? "" : "+") + graph_.nodes[id].kind;
    if (!draft.note.empty()) action.what += " (" + draft.note + ")";
    for (const ValueId id : outputs) {
      action.outputs.push_back(slots_.fresh(id, draft.layout));
      action.names.push_back(graph_.values[id].name);
    }
    plan_.actions.push_back(std::move(action));
  }

  // Defines `out` as `in`, quantized. Images also become NHWC, which all uint8 kernels need.
  void put_on(kernels::QuantParams quant, ValueId in, ValueId out) {
    const Shape& shape = graph_.shape(in);
    const bool turns = graph_.is_image(in) && !kernels::in_bytes(slots_.layout_of(in).quant);
    slots_.define(out,
                  slots_.in({turns ? shape[1] : slots_.layout_of(in).block, quant}, slots_.of(in)));
  }

  // Handles a node that is only an alias or a quantization, and returns whether it was one.
  bool renames(const Node& node) {
    if (const auto* quant = node.as<kernels::QuantParams>();
        quant && graph_.size(node.outputs[0]) != 0) {
      put_on(*quant, node.inputs[0], node.outputs[0]);
      return true;
    }
    const auto* part = node.as<role::Part>();
    if (part == nullptr && !graph_.is_alias(node)) return false;
    const ValueId in = node.inputs[0], out = node.outputs[0];
    const bool same = graph_.shape(in) == graph_.shape(out);
    slots_.define(out, same ? slots_.of(in)
                            : slots_.alias(slots_.plain(in), graph_.shape(out), {},
                                           part != nullptr ? part->first : 0));
    return true;
  }

  Layout float_layout(ValueId id) { return {slots_.layout_of(id).block}; }

  std::vector<SlotId> all_in(Layout layout, const Node& node) {
    std::vector<SlotId> slots;
    slots.reserve(node.inputs.size());
    for (const ValueId id : node.inputs) slots.push_back(slots_.in(layout, slots_.of(id)));
    return slots;
  }

  Draft norm(const Step& step) {
    const Node &first = graph_.nodes[step.nodes[0]], &node = graph_.nodes[step.norm.value_or(0)];
    const ValueId in = first.inputs[0];
    const std::size_t parts = &first == &node ? 1 : first.inputs.size();
    Draft draft;
    if (&first != &node) {
      draft = channels_joined(first, step.activation, step.quant,
                              actions::norm_operands(graph_, node, parts));
    } else if (slots_.has_channels_last(in)) {
      draft = of_kernel(
          kernels::mapping(graph_.shape(in), slots_.layout_of(in), step.activation, step.quant),
          slots_.of(in), actions::norm_operands(graph_, node, parts));
    } else {
      const Layout layout = float_layout(in);
      draft = {{slots_.in(layout, slots_.of(in))},
               layout,
               actions::norm(graph_, node, step.activation, layout.block)};
    }
    if (&first == &node) draft.overwrites = 0;
    slots_.append_plain(node, 1, draft.inputs);
    return draft;
  }

  Draft channels_joined(const Node& node, const Activation& activation, kernels::QuantParams quant,
                        const Bind& bind) {
    Draft draft;
    std::vector<Layout> parts;
    for (const ValueId id : node.inputs) {
      parts.push_back({graph_.shape(id)[1], slots_.layout_of(id).quant});
      draft.inputs.push_back(slots_.in(parts.back(), slots_.of(id)));
    }
    const kernels::Kernel kernel =
        kernels::joining(graph_.shape(node.outputs[0]), parts, activation, quant);
    draft.use(kernel, actions::with_parts(parts.size(), bind));
    return draft;
  }

  Draft attention(const Step& step) {
    const Node &scoring = graph_.nodes[step.nodes.front()], &mixing = graph_.nodes[step.mixing];
    const ValueId value = mixing.inputs[mixing.as<role::Interleaved>() ? 0 : 1];
    Draft draft{{slots_.plain(step.unswapped.query.value_or(scoring.inputs.front())),
                 slots_.plain(step.unswapped.key.value_or(scoring.inputs.back())),
                 slots_.plain(step.unswapped.value.value_or(value))},
                {},
                actions::attention(graph_, step)};
    draft.own_loops = true;
    if (graph_.bfloat16) draft.note = "bfloat16";
    if (step.addend) draft.inputs.push_back(slots_.plain(*step.addend));
    slots_.append_plain(graph_.nodes[step.softmax], 1, draft.inputs);
    return draft;
  }

  Draft single(const Node& node, kernels::QuantParams quant) {
    const auto all = [&](const auto& test) {
      return std::all_of(node.inputs.begin(), node.inputs.end(), test);
    };
    const ValueId out = node.outputs[0];
    const auto has_floats = [&](ValueId id) { return is_float(graph_.values[id].type.type); };
    const bool floats = has_floats(out) && all(has_floats);
    const auto* pooling = node.as<PoolingParam>();
    const auto* concat = node.as<role::Concat>();

    if (node.as<RnnParam>()) {
      if (std::optional<Draft> draft = layers_.recurrent(node)) return *draft;
    }
    if (pooling != nullptr && !pooling->channels_last && slots_.has_channels_last(node.inputs[0])) {
      const ValueId in = node.inputs[0];
      const auto kernel = kernels::pooling(*pooling, graph_.shape(in), graph_.shape(out),
                                           slots_.layout_of(in).quant, quant);
      if (kernel) return of_kernel(*kernel, slots_.of(in), actions::data_alone());
    }
    if (pooling != nullptr && !pooling->channels_last && float_layout(node.inputs[0]).block > 1) {
      const Layout layout = float_layout(node.inputs[0]);
      PoolingParam param = *pooling;
      param.channels_last = true;
      return {all_in(layout, node), layout,
              actions::pool(param, as_channels_last(graph_.shape(node.inputs[0]), layout.block),
                            as_channels_last(graph_.shape(out), layout.block))};
    }
    if (joins_channels(graph_, node) &&
        !all([&](ValueId id) { return !slots_.has_channels_last(id); }))
      return channels_joined(node, {}, quant, actions::data_alone());
    if (concat != nullptr && floats) return join(node, axis_of(concat->axis, graph_.shape(out)));
    const bool turns = !node.inputs.empty() && slots_.has_channels_last(node.inputs[0]) &&
                       has_floats(out) && graph_.size(out) != 0;
    const OperatorPointer turned =
        turns ? node.op->channels_last(graph_.shape(node.inputs[0])) : nullptr;
    Draft draft =
        turned ? with_channels_last(node, turned) : Draft{{}, {}, actions::single(node.op)};
    slots_.append_plain(node, draft.inputs.size(), draft.inputs);
    if (node.kind == "InstanceNorm" || node.kind == "GroupNorm") draft.overwrites = 0;
    draft.own_loops = turned || node.is_elementwise() || node.kind == "LayerNorm";
    return draft;
  }

  Draft with_channels_last(const Node& node, const OperatorPointer& op) {
    const Shape &data = graph_.shape(node.inputs[0]), &out = graph_.shape(node.outputs[0]);
    const bool is_image = out.size() == data.size();
    return {{slots_.in({data[1]}, slots_.of(node.inputs[0]))},
            {is_image ? out[1] : 1},
            actions::single(op, as_channels_last(data, data[1]),
                            is_image ? as_channels_last(out, out[1]) : out)};
  }

  // A concat along the batch axis works in any layout.
  Draft join(const Node& node, std::size_t axis) {
    Shapes parts = graph_.shapes(node.inputs);
    const auto is_empty = [](const Shape& part) { return element_count(part) == 0; };
    const auto is_last = [&](ValueId id) { return slots_.has_channels_last(id); };
    if (axis > 1 && std::all_of(node.inputs.begin(), node.inputs.end(), is_last)) {
      const Layout layout{parts[0][1]};
      for (Shape& part : parts) part = as_channels_last(part, layout.block);
      return {all_in(layout, node), layout, actions::concat(static_cast<Index>(axis) - 1, parts)};
    }
    if (axis != 0 || std::any_of(parts.begin(), parts.end(), is_empty))
      return {all_in({}, node), {}, actions::concat(static_cast<Index>(axis), parts)};
    Layout layout = slots_.layout_of(node.inputs[0]);
    for (const ValueId id : node.inputs) {
      if (slots_.layout_of(id) != layout) layout.quant = {};
    }
    return {all_in(layout, node), layout, actions::copy()};
  }

  const Graph& graph_;
  Plan plan_;
  Slots slots_;
  LayerDrafts layers_;
};

}  // namespace

Plan lay_out(const Graph& graph, const std::vector<Step>& steps, Weights& weights) {
  return Planner(graph, weights).plan(steps);
}

}  // namespace mxnet::core
