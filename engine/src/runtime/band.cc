#include <algorithm>

#include "kernels/stage/bands.h"
#include "runtime/actions.h"
#include "runtime/planning.h"

namespace mxnet::core {
namespace {

// A longer chain seldom fits the cache, and each stage adds halo rows that two threads compute.
constexpr std::size_t kLongest = 6;

// Whether each action could run in bands with the one before.
std::vector<bool> links_of(const Plan& plan) {
  std::vector<int> readers(plan.slots.size());
  for (const Action& action : plan.actions) {
    for (const SlotId id : action.inputs) ++readers[plan.slots[id].owner.value_or(id)];
  }
  std::vector<bool> links(plan.actions.size());
  for (std::size_t i = 1; i < links.size(); ++i) {
    const Action &first = plan.actions[i - 1], &second = plan.actions[i];
    if (!first.stage || !second.stage) continue;
    const SlotId between = first.outputs[0];
    links[i] = second.inputs[0] == between && readers[between] == 1 &&
               plan.slots[between].home == Slot::kArena &&
               kernels::Bands::may_join(*first.stage, *second.stage);
  }
  return links;
}

kernels::Bands bands_of(const Plan& plan, std::size_t first, std::size_t end) {
  kernels::Bands::Stages stages;
  for (std::size_t i = first; i < end; ++i) stages.push_back(plan.actions[i].stage);
  return kernels::Bands(std::move(stages));
}

Action in_bands(Plan& plan, std::size_t first, std::size_t end) {
  Action whole;
  whole.run = actions::in_bands(bands_of(plan, first, end));
  for (std::size_t i = first; i < end; ++i) {
    const Action& member = whole.members.emplace_back(std::move(plan.actions[i]));
    const std::size_t skipped = i == first ? 0 : 1;
    // Only the last member's addend may be overwritten: other bands re-read the earlier ones.
    if (i + 1 == end && member.overwrites.value_or(0) != 0)
      whole.overwrites = whole.inputs.size() + member.overwrites.value_or(0) - skipped;
    whole.inputs.insert(whole.inputs.end(),
                        member.inputs.begin() + static_cast<std::ptrdiff_t>(skipped),
                        member.inputs.end());
  }
  whole.own_loops = true;
  for (const Action& member : whole.members)
    whole.what += (whole.what.empty() ? "" : ", ") + member.what;
  whole.node = whole.members[0].node;
  whole.outputs = whole.members.back().outputs;
  return whole;
}

}  // namespace

void band(Plan& plan) {
  const std::vector<bool> links = links_of(plan);
  const std::size_t count = links.size();
  // Dynamic programming: the best saving from each action onward, and where its first chain ends.
  Shape saved(count + 1);
  std::vector<std::size_t> ends(count);
  for (std::size_t first = count; first-- > 0;) {
    saved[first] = saved[ends[first] = first + 1];
    for (std::size_t end = first + 2; end <= std::min(count, first + kLongest) && links[end - 1];
         ++end) {
      const Index all = bands_of(plan, first, end).cycles_saved() + saved[end];
      if (all <= saved[first]) continue;
      saved[first] = all;
      ends[first] = end;
    }
  }
  std::vector<Action> actions;
  for (std::size_t first = 0; first < count; first = ends[first]) {
    actions.push_back(ends[first] == first + 1 ? std::move(plan.actions[first])
                                               : in_bands(plan, first, ends[first]));
  }
  plan.actions = std::move(actions);
}

}  // namespace mxnet::core
