// A Model has no thread of its own. Each of its methods is a Call on the caller's thread, and takes
// locks only within that. So a fork that waits until no Call is at work leaves the child no lock
// held.
#pragma once

#include <chrono>
#include <functional>

namespace mxnet::core {

class Call {
 public:
  /// `threads` is what the call would have on an idle machine.
  explicit Call(int threads = 1);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  /// How many are at work in the process.
  static int count();

  /// The `threads` of this thread's call, or else threading::max_threads(). Kernels are chosen for
  /// that number, so a busy machine changes neither a layer's algorithm nor its packed weights.
  static int nominal_threads();

  /// Whether a fork or a poll is waiting for this thread's call to `pause`. It is cheap to ask.
  static bool should_pause();
  /// Between steps, with no lock held. It throws what the poll throws.
  static void pause();

  /// For the caller's own code, which may block, fork, or make another call.
  static void outside(const std::function<void()>& body);

  /// Runs `body`. The calls that it makes pause for `poll` every 20 ms, at the end of a step.
  static void polling(const std::function<void()>& poll, const std::function<void()>& body);

 private:
  using Clock = std::chrono::steady_clock;

  int threads_;
  Clock::time_point next_poll_;
};

}  // namespace mxnet::core
