// Threads that stay awake from one loop to the next. One leads, and the others follow.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <vector>

#include "mxnet_core/tensor.h"

namespace mxnet::core::threading {

/// A loop has a share for each member, so that each keeps to the data in its cache. The leader
/// takes those that nobody has begun: it never waits for a member that is asleep or absent.
class ThreadTeam {
 public:
  explicit ThreadTeam(int members) : shares_(static_cast<std::size_t>(members)) {}

  int members() const { return static_cast<int>(shares_.size()); }

  /// For the leader, who is member 0. The task does not throw.
  void run(Index count, const std::function<void(Index)>& task);
  void dismiss();

  /// For each of the others. Returns once they are dismissed.
  void follow(int member);

 private:
  static constexpr std::int64_t kDismissed = -1;

  struct Counter {
    std::atomic<std::int64_t> value{0};
    char rest_of_the_cache_lines[120] = {};
  };

  void try_share(std::size_t share, std::int64_t loop);

  /// For each, the number of the last loop in which it was taken.
  std::vector<Counter> shares_;
  Index count_ = 0;
  const std::function<void(Index)>* task_ = nullptr;
  Counter loops_;
  Counter unfinished_;
};

}  // namespace mxnet::core::threading
