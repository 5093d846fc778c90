// Marks a running Model method, for fork safety and interruption. A Model has no thread of its own
// and takes locks only inside a Call. fork() waits until no Call is active, so the child inherits
// no held lock.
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

  /// The number of active calls in the process.
  static int count();

  /// The `threads` of this thread's call, or else threading::max_threads(). Kernels are chosen for
  /// that number, so a busy machine changes neither a layer's algorithm nor its packed weights.
  static int nominal_threads();

  /// Whether a fork is waiting, or a poll is due, so that this call should `pause`. Cheap.
  static bool should_pause();
  /// Call between steps, with no lock held. Exceptions from the poll propagate.
  static void pause();

  /// Suspends the current call to run user code, which may block, fork, or make another call.
  static void outside(const std::function<void()>& body);

  /// Runs `body`. Calls inside it run `poll` every 20 ms, at the end of a step.
  static void polling(const std::function<void()>& poll, const std::function<void()>& body);

 private:
  using Clock = std::chrono::steady_clock;

  int threads_;
  Clock::time_point next_poll_;
};

}  // namespace mxnet::core
