#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/parallel.h"
#include "runtime/plan.h"
#include "runtime/planning.h"

namespace mxnet::core {
namespace {

// A best-fit allocator of offsets within one block of memory.
class Arena {
 public:
  Index take(Index bytes) {
    if (const auto fit = by_size_.lower_bound({bytes, 0}); fit != by_size_.end()) {
      const auto [size, offset] = *fit;
      remove(offset);
      if (size > bytes) add(offset + bytes, size - bytes);
      return offset;
    }
    Index offset = size_;
    if (!gaps_.empty() && gaps_.rbegin()->first + gaps_.rbegin()->second == size_) {
      offset = gaps_.rbegin()->first;
      remove(offset);
    }
    size_ = offset + bytes;
    return offset;
  }

  void give_back(Index offset, Index bytes) {
    if (gaps_.count(offset + bytes) != 0) bytes += remove(offset + bytes);
    if (const auto after = gaps_.lower_bound(offset); after != gaps_.begin()) {
      const auto [start, size] = *std::prev(after);
      if (start + size == offset) {
        offset = start;
        bytes += remove(start);
      }
    }
    add(offset, bytes);
  }

  Index size() const { return size_; }

 private:
  void add(Index offset, Index bytes) {
    gaps_[offset] = bytes;
    by_size_.emplace(bytes, offset);
  }

  Index remove(Index offset) {
    const Index bytes = gaps_.extract(offset).mapped();
    by_size_.erase({bytes, offset});
    return bytes;
  }

  std::map<Index, Index> gaps_;
  std::set<std::pair<Index, Index>> by_size_;
  Index size_ = 0;
};

// An allocator that reuses a range only for tensors of the same size. Threads split those the same
// way, so each writes cache lines that it already owns.
class SizeClassAllocator {
 public:
  Index take(Index bytes) {
    std::vector<Index>& idle = idle_[bytes];
    if (idle.empty()) return std::exchange(size_, size_ + bytes);
    const Index offset = idle.back();
    idle.pop_back();
    return offset;
  }

  void give_back(Index offset, Index bytes) { idle_[bytes].push_back(offset); }

  Index size() const { return size_; }

 private:
  std::map<Index, std::vector<Index>> idle_;
  Index size_ = 0;
};

// With a larger arena, the lines would have been evicted anyway.
constexpr Index kMostOnShelves = Index{32} << 20;

// In whole cache lines.
Index scratch_for(const Slot& slot) { return (std::max<Index>(slot.bytes(), 1) + 63) / 64 * 64; }

class Placer {
 public:
  explicit Placer(Plan& plan) : plan_(plan), last_(plan.slots.size()), heirs_(plan.slots.size()) {
    for (std::size_t time = 0; time < plan.actions.size(); ++time) {
      for (const SlotId id : plan.actions[time].inputs) last_[root(id)] = time;
      for (const SlotId id : plan.actions[time].outputs) last_[id] = time;
    }
  }

  void place() {
    // Backwards, so that a chain of in-place actions that ends in an output uses its buffer.
    for (std::size_t time = plan_.actions.size(); time-- > 0;) hand_on(time);
    if (threading::max_threads() == 1 || allocate_all<SizeClassAllocator>() > kMostOnShelves)
      allocate_all<Arena>();
    for (Slot& slot : plan_.slots) {
      if (!slot.owner) continue;
      const Slot& owner = plan_.slots[*slot.owner];
      slot = {slot.type,
              slot.layout,
              owner.home,
              owner.index,
              owner.constant,
              {},
              owner.offset + slot.offset};
    }
  }

 private:
  SlotId root(SlotId id) const { return plan_.slots[id].owner.value_or(id); }

  void hand_on(std::size_t time) {
    const Action& action = plan_.actions[time];
    if (!action.overwrites) return;
    const SlotId from = root(action.inputs[*action.overwrites]);
    Slot& old = plan_.slots[from];
    const Slot& heir = plan_.slots[action.outputs[0]];
    const auto reads = std::count_if(action.inputs.begin(), action.inputs.end(),
                                     [&](SlotId id) { return root(id) == from; });
    if (old.home != Slot::kArena || last_[from] != time || reads > 1) return;
    if (old.type.type != heir.type.type || old.bytes() != heir.bytes()) return;
    heirs_[from] = action.outputs[0];
    old.home = heir.home;
    old.index = heir.index;
  }

  template <typename Memory>
  Index allocate_all() {
    Memory arena;
    for (std::size_t time = 0; time < plan_.actions.size(); ++time) allocate(time, arena);
    return plan_.arena_bytes = arena.size();
  }

  template <typename Memory>
  void allocate(std::size_t time, Memory& arena) {
    const Action& action = plan_.actions[time];
    const SlotId from =
        action.overwrites ? root(action.inputs[*action.overwrites]) : action.outputs[0];
    for (const SlotId id : action.outputs) {
      Slot& slot = plan_.slots[id];
      if (slot.home != Slot::kArena) continue;
      slot.offset = heirs_[from] == id ? plan_.slots[from].offset : arena.take(scratch_for(slot));
    }
    std::set<SlotId> touched(action.outputs.begin(), action.outputs.end());
    for (const SlotId id : action.inputs) touched.insert(root(id));
    for (const SlotId id : touched) {
      const Slot& slot = plan_.slots[id];
      if (slot.home == Slot::kArena && last_[id] == time && !heirs_[id]) {
        arena.give_back(slot.offset, scratch_for(slot));
      }
    }
  }

  Plan& plan_;
  /// For each slot that owns memory: the last action to use it, and the slot that overwrites it.
  std::vector<std::size_t> last_;
  std::vector<std::optional<SlotId>> heirs_;
};

}  // namespace

void place(Plan& plan) { Placer(plan).place(); }

}  // namespace mxnet::core
