#include <algorithm>

#include "graph/int8.h"
#include "kernels/common/sliding.h"
#include "kernels/layers/select.h"
#include "kernels/norm/mapping.h"
#include "kernels/pool/channels_last.h"
#include "runtime/actions.h"
#include "runtime/planning.h"
#include "runtime/slots.h"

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
      : graph_(graph), weights_(weights), slots_(graph, weights, plan_) {}

  Plan plan(const std::vector<Step>& steps) {
    for (const Step& step : steps) {
      graph_.nodes[step.nodes[0]].naming_errors([&] { add(step); });
    }
    for (const ValueId id : graph_.inputs) plan_.inputs.push_back(graph_.values[id].type);
    for (const ValueId id : graph_.outputs) {
      slots_.deliver(id, plan_.outputs.size());
      plan_.outputs.push_back(graph_.values[id].type);
    }
    plan_.prepared_count = preparations_.size();
    plan_.other_bytes += kActionBytes * static_cast<Index>(plan_.actions.size());
    return std::move(plan_);
  }

 private:
  // An Action without its names and outputs.
  struct Draft {
    std::vector<SlotId> inputs;
    Layout layout;
    Run run;
    std::optional<std::size_t> overwrites = {};
    std::string note = {};
    std::shared_ptr<const kernels::Stage> stage = nullptr;
    Bind bind = {};
  };

  Draft of_kernel(const kernels::Kernel& kernel, SlotId data, const Bind& bind = {}) {
    return {{slots_.in(kernel.data, data)},
            kernel.out,
            bind ? actions::kernel(kernel, bind) : Run(),
            {},
            kernel.name,
            kernel.stage,
            bind};
  }

  void add(const Step& step) {
    const Node &first = graph_.nodes[step.nodes.front()], &last = graph_.nodes[step.nodes.back()];
    if (step.kind == Step::kSingle && renames(first)) return;
    Draft draft = step.kind == Step::kLayer       ? layer(step)
                  : step.kind == Step::kNorm      ? norm(step)
                  : step.kind == Step::kAttention ? attention(step)
                                                  : single(first, step.quant);
    Action action{"", first.name,           std::move(draft.inputs),
                  {}, std::move(draft.run), draft.overwrites};
    action.stage = std::move(draft.stage);
    action.bind = std::move(draft.bind);
    action.own_loops = action.stage || step.kind == Step::kAttention || first.is_elementwise() ||
                       first.kind == "LayerNorm";
    for (const NodeId id : step.nodes)
      action.what += (id == step.nodes[0] ? "" : "+") + graph_.nodes[id].kind;
    if (!draft.note.empty()) action.what += " (" + draft.note + ")";
    for (const ValueId id : last.outputs) {
      action.outputs.push_back(slots_.fresh(id, draft.layout));
      action.names.push_back(graph_.values[id].name);
    }
    plan_.actions.push_back(std::move(action));
    if (kernels::in_bytes(step.quant)) put_on(step.quant, last.outputs[0], last.outputs[0]);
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

  bool has_channels_last(ValueId id) {
    return graph_.is_image(id) && graph_.shape(id)[1] > 1 &&
           slots_.layout_of(id).block == graph_.shape(id)[1];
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

  kernels::Kernel kernel_for(const Node& node, const kernels::Fusion& fusion) {
    const ValueId in = node.inputs[0];
    const Shape& weight = graph_.shape(node.inputs[1]);
    if (const auto* param = node.as<ConvolutionParam>()) {
      return kernels::convolution(describe_convolution(*param, graph_.shape(in), weight), fusion,
                                  slots_.layout_of(in));
    }
    // Reordering quantized data dequantizes it, so it arrives as floats.
    const Layout given = slots_.layout_of(in);
    return kernels::fully_connected({graph_.size(in) / weight[1], weight[1], weight[0]}, fusion,
                                    given.block == 1 ? given.quant : kernels::QuantParams());
  }

  Draft layer(const Step& step) {
    const Node& node = graph_.nodes[step.nodes[0]];
    const bool sum = step.addend.has_value();
    kernels::Fusion fusion{sum, step.activation, graph_.has_constant_weights(node)};
    fusion.are_finite = [&] { return weights_.are_finite(graph_, node.inputs[1]); };
    fusion.int8 = node.has(kInt8) && fusion.constant_weights && fusion.are_finite();
    if (step.addend) fusion.addend = slots_.layout_of(*step.addend).quant;
    fusion.out = step.quant;
    const kernels::Kernel kernel = kernel_for(node, fusion);
    plan_.other_bytes += kernel.code_bytes + 4 * graph_.shape(node.inputs[1])[0];
    Draft draft = of_kernel(kernel, slots_.of(node.inputs[0]));
    if (step.addend) {
      draft.overwrites = draft.inputs.size();
      draft.inputs.push_back(slots_.in({kernel.out.block, kernel.addend}, slots_.of(*step.addend)));
    }
    draft.bind = graph_.has_constant_weights(node) ? constant_operands(node, kernel, sum)
                                                   : variable_operands(step, kernel, draft.inputs);
    draft.run = actions::kernel(kernel, draft.bind);
    return draft;
  }

  Bind constant_operands(const Node& node, const kernels::Kernel& kernel, bool sum) {
    const Array bias(DType::kFloat32, {graph_.shape(node.inputs[1])[0]});
    node.inputs.size() > 2 ? convert(graph_.array(node.inputs[2]), bias) : fill(bias, 0);
    return actions::constant_operands(sum, {weights_.fixed(graph_, node.inputs[1], kernel.packing),
                                            {bias.memory(), bias.data()}});
  }

  // It appends the parameters to the inputs.
  Bind variable_operands(const Step& step, const kernels::Kernel& kernel,
                         std::vector<SlotId>& inputs) {
    const Node& node = graph_.nodes[step.nodes[0]];
    const bool sum = step.addend.has_value();
    const Node* norm = step.norm ? &graph_.nodes[*step.norm] : nullptr;
    append_plain(node, 1, inputs);
    if (norm != nullptr) append_plain(*norm, 1, inputs);
    // The slices of a batch, and the steps of a recurrent cell, prepare their parameters once.
    auto& shared = preparations_[{{inputs.begin() + (sum ? 2 : 1), inputs.end()},
                                  norm != nullptr ? norm->op.get() : nullptr,
                                  kernel.packing.form}];
    if (!shared) {
      shared = std::make_shared<actions::Preparation>(actions::Preparation{
          preparations_.size() - 1, weights_.changing(), node.inputs.size() > 2,
          norm != nullptr ? std::optional(*norm->as<BatchNormParam>()) : std::nullopt});
    }
    return actions::variable_operands(kernel.packing, sum, shared);
  }

  Draft norm(const Step& step) {
    const Node &first = graph_.nodes[step.nodes[0]], &node = graph_.nodes[step.norm.value_or(0)];
    const ValueId in = first.inputs[0];
    const std::size_t parts = &first == &node ? 1 : first.inputs.size();
    Draft draft;
    if (&first != &node) {
      draft = channels_joined(first, step.activation, step.quant,
                              actions::norm_operands(graph_, node, parts));
    } else if (has_channels_last(in)) {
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
    append_plain(node, 1, draft.inputs);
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
    draft.layout = kernel.out;
    draft.stage = kernel.stage;
    draft.bind = actions::with_parts(parts.size(), bind);
    draft.run = actions::kernel(kernel, draft.bind);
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
    if (step.addend) draft.inputs.push_back(slots_.plain(*step.addend));
    append_plain(graph_.nodes[step.softmax], 1, draft.inputs);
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

    if (floats && node.is_elementwise() &&
        all([&](ValueId id) { return graph_.shape(id) == graph_.shape(out); })) {
      const Layout layout = float_layout(node.inputs[0]);
      return {all_in(layout, node), layout, actions::single(node.op), 0};
    }
    if (pooling != nullptr && !pooling->channels_last && has_channels_last(node.inputs[0])) {
      const ValueId in = node.inputs[0];
      const auto kernel = kernels::pooling(*pooling, graph_.shape(in), graph_.shape(out),
                                           slots_.layout_of(in).quant, quant);
      if (kernel) return of_kernel(*kernel, slots_.of(in), actions::constant_operands(false));
    }
    if (pooling != nullptr && !pooling->channels_last && float_layout(node.inputs[0]).block > 1) {
      const Layout layout = float_layout(node.inputs[0]);
      PoolingParam param = *pooling;
      param.channels_last = true;
      return {all_in(layout, node), layout,
              actions::pool(param, as_channels_last(graph_.shape(node.inputs[0]), layout.block),
                            as_channels_last(graph_.shape(out), layout.block))};
    }
    if (joins_channels(graph_, node) && !all([&](ValueId id) { return !has_channels_last(id); }))
      return channels_joined(node, {}, quant, actions::constant_operands(false));
    if (concat != nullptr && floats) return join(node, axis_of(concat->axis, graph_.shape(out)));
    Draft draft{{}, {}, actions::single(node.op)};
    append_plain(node, 0, draft.inputs);
    return draft;
  }

  // A concat along the batch axis works in any layout.
  Draft join(const Node& node, std::size_t axis) {
    Shapes parts;
    for (const ValueId id : node.inputs) parts.push_back(graph_.shape(id));
    const auto is_empty = [](const Shape& part) { return element_count(part) == 0; };
    if (axis != 0 || std::any_of(parts.begin(), parts.end(), is_empty))
      return {all_in({}, node), {}, actions::concat(static_cast<Index>(axis), parts)};
    Layout layout = slots_.layout_of(node.inputs[0]);
    for (const ValueId id : node.inputs) {
      if (slots_.layout_of(id) != layout) layout.quant = {};
    }
    return {all_in(layout, node), layout, actions::copy()};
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
