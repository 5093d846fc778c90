#include "runtime/plan.h"

#include <algorithm>

#include "base/call.h"
#include "base/parallel.h"
#include "kernels/layers/select.h"
#include "kernels/norm/mapping.h"
#include "operators/attributes.h"

namespace mxnet::core {
namespace {

template <typename Array>
void check(const char* what, const std::vector<Array>& arrays,
           const std::vector<ArrayType>& types) {
  for (std::size_t i = 0; i < types.size(); ++i) {
    const Array& array = arrays.at(i);
    if (array.type() == storage_type(types[i].type) && array.shape() == types[i].shape) continue;
    refuse(what + std::to_string(i) + " is " + name_of(array.type()) + " " +
           to_string(array.shape()) + ", where the core has " + name_of(types[i].type) + " " +
           to_string(types[i].shape));
  }
}

void perform(const Action& action, Frame& frame, const Watch& watch) {
  frame.action = &action;
  try {
    watch.timing(action.what, action.node, [&] { action.run(frame); });
  } catch (const std::invalid_argument& error) {
    refuse(action.what + " " + printable(action.node) + ": " + error.what());
  }
}

void show(const Frame& frame, const Observer& observer) {
  for (std::size_t i = 0; i < frame.action->names.size(); ++i) {
    const Slot& slot = frame.plan.slots[frame.action->outputs[i]];
    const Shape& shape = slot.type.shape;
    ArrayView value = frame.output(i);
    std::optional<Array> floats, rows;
    if (!kernels::in_float32(slot.layout.quant)) {
      floats.emplace(DType::kFloat32, shape);
      kernels::mapping(shape, slot.layout, {}, {})
          .run({value.raw(), nullptr, nullptr, nullptr, floats->raw()});
      value = *floats;
    }
    if (slot.layout.block != 1) {
      rows.emplace(DType::kFloat32, shape);
      kernels::reorder(shape, slot.layout.block, 1)(value.data(), rows->data());
      value = *rows;
    }
    observer(frame.action->names[i], value);
  }
}

std::string described(const Slot& slot) {
  const Index block = slot.layout.block;
  return (kernels::in_bytes(slot.layout.quant)      ? "uint8"
          : kernels::in_bfloat16(slot.layout.quant) ? "bfloat16"
                                                    : name_of(slot.type.type)) +
         (" " + to_string(slot.type.shape)) +
         (block == 1                    ? ""
          : block == slot.type.shape[1] ? " with the channels last"
                                        : " in blocks of " + std::to_string(block));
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
               const Context& context, Pool& pool, const Watch& watch) const {
  const Observer& observer = watch.observer;
  check("input ", given, inputs);
  check("output ", results, outputs);
  Frame frame{*this,
              context,
              given,
              results,
              pool.borrow(floats_for(arena_bytes)),
              std::vector<Prepared>(prepared_count)};
  auto next = actions.begin();
  const auto has_own_loops = [&] { return next != actions.end() && next->own_loops && !observer; };
  while (next != actions.end()) {
    if (Call::should_pause()) Call::pause();
    if (has_own_loops()) {
      threading::with_threads_awake([&] {
        perform(*next++, frame, watch);
        return has_own_loops() && !Call::should_pause();
      });
    } else {
      perform(*next++, frame, watch);
      if (observer) show(frame, observer);
    }
  }
}

std::string Plan::explain() const {
  std::string text;
  const auto add = [&](const Action& action, bool banded) {
    text += action.what + (action.node.empty() ? "" : " " + printable(action.node)) + ": " +
            described(slots[action.outputs[0]]) + (banded ? ", a band at a time\n" : "\n");
  };
  for (const Action& action : actions) {
    if (action.members.empty()) add(action, false);
    for (const Action& member : action.members) add(member, &member != &action.members.back());
  }
  if (constant_bytes != 0)
    text += "constants for these shapes: " + std::to_string(constant_bytes) + " bytes\n";
  return text + "memory: " + std::to_string(arena_bytes + constant_bytes) + " bytes\n";
}

}  // namespace mxnet::core
