#include "runtime/slots.h"

#include "kernels/layers/select.h"
#include "kernels/norm/mapping.h"
#include "runtime/actions.h"

namespace mxnet::core {

Slots::Slots(const Graph& graph, Weights& weights, Plan& plan)
    : graph_(graph), weights_(weights), plan_(plan), slots_(graph.values.size()) {
  for (std::size_t i = 0; i < graph.inputs.size(); ++i) {
    define(graph.inputs[i], add({graph.stored_type(graph.inputs[i]), {}, Slot::kInput, i}));
  }
}

SlotId Slots::add(Slot slot) {
  plan_.slots.push_back(std::move(slot));
  return plan_.slots.size() - 1;
}

SlotId Slots::of(ValueId id) {
  if (const std::optional<SlotId> known = slots_[id]) return *known;
  const std::optional<Array>& array = graph_.values[id].array;
  const std::shared_ptr<void> memory = array ? array->memory() : weights_.fixed(graph_, id, {});
  return slots_[id].emplace(add({graph_.stored_type(id), {}, Slot::kConstant, 0, memory}));
}

SlotId Slots::in(kernels::Layout layout, SlotId slot) {
  const kernels::Layout now = plan_.slots[slot].layout;
  const ArrayType type = plan_.slots[slot].type;
  if (now == layout) return slot;
  const bool same_quant = kernels::same(now.quant, layout.quant);
  // With one pixel per channel, all layouts are equivalent.
  if (now.block != layout.block && element_count(type.shape) == type.shape[0] * type.shape[1])
    return in(layout, alias(slot, type.shape, {layout.block, now.quant}));
  // Reorders work only on floats.
  if (now.block != layout.block && !kernels::in_float32(now.quant))
    return in(layout, in({now.block}, slot));
  if (now.block != layout.block && !same_quant) return in(layout, in({layout.block}, slot));
  const auto [known, is_new] =
      reordered_.try_emplace({slot, layout.block, layout.quant.scale, layout.quant.zero_point});
  if (!is_new) return known->second;
  known->second = add({type, layout});
  Action action{same_quant ? "reorder" : "convert", "", {slot}, {known->second}, {}};
  if (same_quant) {
    action.run = actions::move(kernels::reorder(type.shape, now.block, layout.block));
  } else {
    const kernels::Kernel kernel = kernels::mapping(type.shape, now, {}, layout.quant);
    action.stage = kernel.stage;
    action.bind = actions::data_alone();
    action.run = actions::kernel(kernel, action.bind);
  }
  action.own_loops = !same_quant || now.block * layout.block == type.shape[1];
  plan_.actions.push_back(std::move(action));
  return known->second;
}

void Slots::append_plain(const Node& node, std::size_t first, std::vector<SlotId>& slots) {
  for (std::size_t i = first; i < node.inputs.size(); ++i)
    slots.push_back(node.op->reads(i) ? plain(node.inputs[i]) : unread(node.inputs[i]));
}

SlotId Slots::unread(ValueId id) {
  const ArrayType type = graph_.stored_type(id);
  const std::shared_ptr<const void> nothing(std::shared_ptr<void>(), without_elements(type).raw());
  return add({type, {}, Slot::kConstant, 0, nothing});
}

SlotId Slots::alias(SlotId slot, const Shape& shape, kernels::Layout layout, Index offset) {
  const Slot& whole = plan_.slots[slot];
  Slot part{{shape, whole.type.type}, layout};
  part.owner = whole.owner.value_or(slot);
  part.offset = whole.offset + offset * size_of(whole.type.type);
  return add(std::move(part));
}

SlotId Slots::fresh(ValueId id, kernels::Layout layout) {
  const SlotId slot = add({graph_.stored_type(id), layout});
  define(id, slot);
  return slot;
}

void Slots::deliver(ValueId id, std::size_t output) {
  const SlotId slot = plain(id);
  SlotId target = plan_.slots[slot].owner.value_or(slot);
  if (plan_.slots[target].home != Slot::kArena ||
      plan_.slots[target].bytes() != plan_.slots[slot].bytes()) {
    target = add({graph_.stored_type(id)});
    plan_.actions.push_back({"copy", "", {slot}, {target}, actions::copy()});
  }
  plan_.slots[target].home = Slot::kOutput;
  plan_.slots[target].index = output;
}

}  // namespace mxnet::core
