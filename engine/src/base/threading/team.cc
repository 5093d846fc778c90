#include "base/threading/team.h"

#include <algorithm>
#include <chrono>
#include <thread>

namespace mxnet::core::threading {
namespace {

// Spins before it yields: on a busy machine, a thread that yields loses its CPU for milliseconds.
template <typename Condition>
void wait_until(const Condition& holds) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point patient_until = Clock::now() + std::chrono::microseconds(200);
  while (!holds()) {
    if (Clock::now() > patient_until) std::this_thread::yield();
  }
}

}  // namespace

void ThreadTeam::run(Index count, const std::function<void(Index)>& task) {
  count_ = count;
  task_ = &task;
  unfinished_.value = members();
  const std::int64_t loop = ++loops_.value;
  for (std::size_t share = 0; share < shares_.size() && unfinished_.value != 0; ++share)
    try_share(share, loop);
  wait_until([&] { return unfinished_.value == 0; });
}

void ThreadTeam::dismiss() { loops_.value = kDismissed; }

void ThreadTeam::follow(int member) {
  for (std::int64_t loop = 0; loop != kDismissed; loop = loops_.value) {
    try_share(static_cast<std::size_t>(member), loop);
    wait_until([&] { return loops_.value != loop; });
  }
}

// A claimed share keeps the leader in this loop, which makes `count_` and `task_` safe to read.
void ThreadTeam::try_share(std::size_t share, std::int64_t loop) {
  std::int64_t before = loop - 1;
  if (!shares_[share].value.compare_exchange_strong(before, loop)) return;
  // The same partition as OpenMP's static schedule.
  const Index each = count_ / members(), over = count_ % members(), own = static_cast<Index>(share);
  const auto start = [&](Index i) { return each * i + std::min(i, over); };
  for (Index i = start(own), end = start(own + 1); i < end; ++i) (*task_)(i);
  --unfinished_.value;
}

}  // namespace mxnet::core::threading
