#include "graph/slots.h"

#include "runtime/actions.h"

namespace mxnet::core {

Slots::Slots(const Graph& graph, Weights& weights, Plan& plan)
    : graph_(graph), weights_(weights), plan_(plan), slots_(graph.values.size()) {
  for (std::size_t i = 0; i < graph.inputs.size(); ++i) {
    define(graph.inputs[i], add({graph.held_type(graph.inputs[i]), {}, Slot::kInput, i}));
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
  return slots_[id].emplace(add({graph_.held_type(id), {}, Slot::kConstant, 0, memory}));
}

SlotId Slots::in(fused::Layout layout, SlotId slot) {
  const fused::Layout now = plan_.slots[slot].layout;
  const ArrayType type = plan_.slots[slot].type;
  if (now == layout) return slot;
  const bool by_features = now.by_features || layout.by_features;
  // With one element a channel, every layout is the same.
  if (!by_features && element_count(type.shape) == type.shape[0] * type.shape[1]) {
    return alias(slot, type.shape, layout);
  }
  if (now.by_features != layout.by_features && now != fused::Layout() &&
      layout != fused::Layout()) {
    return in(layout, in({}, slot));
  }
  const auto [known, is_new] = reordered_.try_emplace({slot, layout.block, layout.by_features});
  if (is_new) {
    known->second = add({type, layout});
    plan_.actions.push_back({"reorder",
                             "",
                             {slot},
                             {known->second},
                             actions::move(fused::reorder(type.shape, now, layout))});
  }
  return known->second;
}

SlotId Slots::unread(ValueId id) {
  const ArrayType type = graph_.held_type(id);
  const std::shared_ptr<const void> nothing(std::shared_ptr<void>(), without_elements(type).raw());
  return add({type, {}, Slot::kConstant, 0, nothing});
}

SlotId Slots::alias(SlotId slot, const Shape& shape, fused::Layout layout, Index offset) {
  const Slot& whole = plan_.slots[slot];
  Slot part{{shape, whole.type.type}, layout};
  part.owner = whole.owner.value_or(slot);
  part.offset = whole.offset + offset * size_of(whole.type.type);
  return add(std::move(part));
}

SlotId Slots::fresh(ValueId id, fused::Layout layout) {
  const SlotId slot = add({graph_.held_type(id), layout});
  define(id, slot);
  return slot;
}

void Slots::deliver(ValueId id, std::size_t output) {
  const SlotId slot = plain(id);
  SlotId target = plan_.slots[slot].owner.value_or(slot);
  if (plan_.slots[target].home != Slot::kArena ||
      plan_.slots[target].bytes() != plan_.slots[slot].bytes()) {
    target = add({graph_.held_type(id)});
    plan_.actions.push_back({"copy", "", {slot}, {target}, actions::copy()});
  }
  plan_.slots[target].home = Slot::kOutput;
  plan_.slots[target].index = output;
}

}  // namespace mxnet::core
