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

  /// The value's slot, in the layout that it was produced in.
  SlotId of(ValueId id);
  kernels::Layout layout_of(ValueId id) { return plan_.slots[of(id)].layout; }

  bool has_channels_last(ValueId id) {
    return graph_.is_image(id) && graph_.shape(id)[1] > 1 &&
           layout_of(id).block == graph_.shape(id)[1];
  }

  /// The slot in another layout. Adds a reorder, unless one exists or the layouts are equivalent.
  SlotId in(kernels::Layout layout, SlotId slot);
  SlotId plain(ValueId id) { return in({}, of(id)); }

  /// Appends the node's inputs from `first` on, each row-major or `unread`.
  void append_plain(const Node& node, std::size_t first, std::vector<SlotId>& slots);

  /// A placeholder slot, for an operator that needs only the value's shape and type.
  SlotId unread(ValueId id);

  /// The same memory, or a part of it.
  SlotId alias(SlotId slot, const Shape& shape, kernels::Layout layout, Index offset = 0);

  /// New memory for an action to write the value to.
  SlotId fresh(ValueId id, kernels::Layout layout = {});
  void define(ValueId id, SlotId slot) { slots_[id] = slot; }

  /// Arranges for the value to end up in the caller's output array.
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
