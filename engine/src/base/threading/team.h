// A thread team that spin-waits between parallel loops, with one leader and any number of workers.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <vector>

#include "mxnet_core/tensor.h"

namespace mxnet::core::threading {

/// Each loop has a fixed share per member, for cache locality. The leader steals the shares that
/// nobody has started, so it never waits for a descheduled or missing member.
class ThreadTeam {
 public:
  explicit ThreadTeam(int members) : shares_(static_cast<std::size_t>(members)) {}

  int members() const { return static_cast<int>(shares_.size()); }

  /// For the leader, who is member 0. The task does not throw.
  void run(Index count, const std::function<void(Index)>& task);
  void dismiss();

  /// The loop of a worker thread. Returns after `dismiss`.
  void follow(int member);

 private:
  static constexpr std::int64_t kDismissed = -1;

  struct Counter {
    std::atomic<std::int64_t> value{0};
    char rest_of_the_cache_lines[120] = {};
  };

  void try_share(std::size_t share, std::int64_t loop);

  /// For each share, the number of the last loop in which it was claimed.
  std::vector<Counter> shares_;
  Index count_ = 0;
  const std::function<void(Index)>* task_ = nullptr;
  Counter loops_;
  Counter unfinished_;
};

}  // namespace mxnet::core::threading
