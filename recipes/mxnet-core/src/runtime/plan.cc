#include "runtime/plan.h"

#include "operators/attributes.h"

namespace mxnet::core {
namespace {

template <typename Array>
void check(const char* what, const std::vector<Array>& arrays,
           const std::vector<ArrayType>& types) {
  for (std::size_t i = 0; i < types.size(); ++i) {
    const Array& array = arrays.at(i);
    if (array.type() == held(types[i].type) && array.shape() == types[i].shape) continue;
    refuse(what + std::to_string(i) + " is " + name_of(array.type()) + " " +
           to_string(array.shape()) + ", where the core has " + name_of(types[i].type) + " " +
           to_string(types[i].shape));
  }
}

void show(const Frame& frame, const Observer& observer) {
  for (std::size_t i = 0; i < frame.action->names.size(); ++i) {
    const ArrayView value = frame.output(i);
    const fused::Layout layout = frame.plan.slots[frame.action->outputs[i]].layout;
    std::optional<Array> rows;
    if (layout != fused::Layout()) {
      fused::reorder(value.shape(), layout, {})(value.data(),
                                                rows.emplace(value.type(), value.shape()).data());
    }
    observer(frame.action->names[i], rows ? ArrayView(*rows) : value);
  }
}

std::string described(const Slot& slot) {
  const std::string block = std::to_string(slot.layout.block);
  return name_of(slot.type.type) + (" " + to_string(slot.type.shape)) +
         (slot.layout == fused::Layout() ? "" : " in blocks of " + block);
}

}  // namespace

void* Frame::at(SlotId id) const {
  const Slot& slot = plan.slots[id];
  const void* home = slot.home == Slot::kArena    ? arena.get()
                     : slot.home == Slot::kInput  ? inputs[slot.index].raw()
                     : slot.home == Slot::kOutput ? outputs[slot.index].raw()
                                                  : slot.constant.get();
  return static_cast<char*>(const_cast<void*>(home)) + slot.offset;
}

ArrayView Frame::input(std::size_t place) const {
  const SlotId id = action->inputs[place];
  return {at(id), plan.slots[id].type.type, plan.slots[id].type.shape};
}

ArrayTarget Frame::output(std::size_t place) const {
  const SlotId id = action->outputs[place];
  return {at(id), plan.slots[id].type.type, plan.slots[id].type.shape};
}

const float* Frame::floats_in(std::size_t place) const {
  return static_cast<const float*>(at(action->inputs[place]));
}

float* Frame::floats_out() const { return static_cast<float*>(at(action->outputs[0])); }

void Plan::run(const std::vector<ArrayView>& given, const std::vector<ArrayTarget>& results,
               const Context& context, Pool& pool, const Observer& observer) const {
  check("input ", given, inputs);
  check("output ", results, outputs);
  Frame frame{*this,
              context,
              given,
              results,
              pool.borrow(floats_for(arena_bytes)),
              std::vector<Prepared>(prepared_count)};
  for (const Action& action : actions) {
    frame.action = &action;
    try {
      action.run(frame);
    } catch (const std::invalid_argument& error) {
      refuse(action.what + " " + printable(action.node) + ": " + error.what());
    }
    if (observer) show(frame, observer);
  }
}

std::string Plan::explain() const {
  std::string text;
  for (const Action& action : actions) {
    text += action.what + (action.node.empty() ? "" : " " + printable(action.node)) + ": " +
            described(slots[action.outputs[0]]) + "\n";
  }
  return text + "memory: " + std::to_string(arena_bytes) + " bytes\n";
}

}  // namespace mxnet::core
