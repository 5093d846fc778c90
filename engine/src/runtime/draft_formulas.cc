#include "kernels/stage/formula.h"
#include "runtime/drafts.h"

namespace mxnet::core {
namespace {

// The slots of the operands other than `first` are appended to `inputs`.
kernels::Formula formula_of(const Graph& graph, Slots& slots, const Step& step, ValueId first,
                            Index block, std::vector<SlotId>& inputs) {
  const Shape& whole = graph.shape(first);
  kernels::Formula formula(whole, block);
  std::map<ValueId, kernels::Formula::Id> known{{first, 0}};
  const auto operand = [&](ValueId id, const Shape& shape) {
    if (const auto found = known.find(id); found != known.end()) return found->second;
    if (graph.size(id) != graph.size(first)) {
      inputs.push_back(slots.plain(id));
      return formula.add_operand(shape, {});
    }
    const bool same = graph.shape(id) == whole;
    const kernels::Layout given = slots.layout_of(id);
    const kernels::Layout wanted = same && given.block == block ? given : kernels::Layout{block};
    inputs.push_back(
        slots.in(wanted, same ? slots.of(id) : slots.alias(slots.plain(id), whole, {})));
    return known[id] = formula.add_operand(whole, wanted.quant);
  };
  for (std::size_t place = step.nodes.size() - step.formula; place < step.nodes.size(); ++place) {
    const Node& node = graph.nodes[step.nodes[place]];
    std::vector<kernels::Formula::Id> terms(node.inputs.size());
    for (std::size_t i = 0; i < terms.size(); ++i)
      terms[i] = operand(node.inputs[i], node.op->operand_shape(graph.shapes(node.inputs), i));
    const bool computes = !graph.is_alias(node) && !node.as<kernels::QuantParams>();
    known[node.outputs[0]] =
        computes ? formula.add_term(node.op->block_function(), node.op->instruction(), terms)
                 : terms[0];
  }
  return formula;
}

// The input of the result's shape whose layout the formula keeps: one that is not row-major, if
// there is such.
ValueId first_operand(const Graph& graph, Slots& slots, const Node& node) {
  std::vector<ValueId> whole;
  for (const ValueId id : node.inputs) {
    if (graph.shape(id) != graph.shape(node.outputs[0])) continue;
    whole.insert(
        slots.layout_of(id).block != 1 && !whole.empty() && slots.layout_of(whole[0]).block == 1
            ? whole.begin()
            : whole.end(),
        id);
  }
  return whole.at(0);
}

// An image is quantized only with its channels last.
kernels::QuantParams quant_of(const Graph& graph, const Step& step, ValueId first, Index block) {
  return !graph.is_image(first) || block == graph.shape(first)[1] ? step.quant
                                                                  : kernels::QuantParams();
}

}  // namespace

Draft formula_draft(const Graph& graph, Slots& slots, const Step& step) {
  const ValueId first =
      first_operand(graph, slots, graph.nodes[step.nodes[step.nodes.size() - step.formula]]);
  const kernels::Layout given = slots.layout_of(first);
  Draft draft{{slots.of(first)}};
  const kernels::Formula formula = formula_of(graph, slots, step, first, given.block, draft.inputs);
  draft.use(formula.alone(given.quant, quant_of(graph, step, first, given.block)),
            actions::with_others(1, actions::data_alone()));
  draft.overwrites = 0;
  draft.own_loops = true;
  return draft;
}

void append_formula(const Graph& graph, Slots& slots, const Step& step, Draft& draft) {
  const ValueId first = graph.nodes[step.nodes[step.nodes.size() - step.formula - 1]].outputs[0];
  const std::size_t own_inputs = draft.inputs.size();
  const Index block = draft.layout.block;
  const kernels::Formula formula = formula_of(graph, slots, step, first, block, draft.inputs);
  draft.use(formula.after(*draft.stage, quant_of(graph, step, first, block)),
            actions::with_others(own_inputs, draft.bind));
  draft.layout.block = block;
}

}  // namespace mxnet::core
