// Which slots hold each value of a graph, while `lay_out` writes its plan.
#pragma once

#include <map>
#include <tuple>

#include "graph/graph.h"
#include "runtime/weights.h"

namespace mxnet::core {

class Slots {
 public:
  Slots(const Graph& graph, Weights& weights, Plan& plan);

  /// In the layout that it was made in.
  SlotId of(ValueId id);
  kernels::Layout layout_of(ValueId id) { return plan_.slots[of(id)].layout; }

  /// Adds a reorder to the plan, unless there is one already or the memory is the same.
  SlotId in(kernels::Layout layout, SlotId slot);
  SlotId plain(ValueId id) { return in({}, of(id)); }

  /// For an operator that needs only its shape and type.
  SlotId unread(ValueId id);

  /// The same memory, or a part of it.
  SlotId alias(SlotId slot, const Shape& shape, kernels::Layout layout, Index offset = 0);

  /// New memory for an action to write the value to.
  SlotId fresh(ValueId id, kernels::Layout layout = {});
  void define(ValueId id, SlotId slot) { slots_[id] = slot; }

  /// Has the value end up in the caller's array.
  void deliver(ValueId id, std::size_t output);

 private:
  SlotId add(Slot slot);

  const Graph& graph_;
  Weights& weights_;
  Plan& plan_;
  std::vector<std::optional<SlotId>> slots_;
  std::map<std::tuple<SlotId, Index, float, float>, SlotId> reordered_;
};

}  // namespace mxnet::core
