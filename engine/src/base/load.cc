#include "base/load.h"

#include <algorithm>
#include <chrono>
#include <mutex>

#include "base/call.h"
#include "base/cores.h"

namespace mxnet::core {
namespace {

using Clock = std::chrono::steady_clock;

// The sampling period in seconds. Linux counts CPU time in ticks of 10 ms.
constexpr double kPeriod = 0.1;
// The fraction of a CPU that other processes may use before it counts as busy.
constexpr double kSlack = 0.4;

class LoadMeter {
 public:
  double per_call() {
    const std::lock_guard lock(mutex_);
    const Clock::time_point now = Clock::now();
    const double seconds = std::chrono::duration<double>(now - time_).count();
    if (seconds > kPeriod) {
      measure(seconds);
      time_ = now;
    }
    most_calls_ = std::max(most_calls_, Call::count());
    return spare_ / std::max(most_calls_, most_calls_before_);
  }

 private:
  void measure(double seconds) {
    // After an idle period, the average may reflect load that has long ended.
    const bool is_stale = seconds > 5 * kPeriod;
    std::vector<Capacity> now = capacities();
    spare_ = HUGE_VAL;
    for (std::size_t i = 0; i < now.size(); ++i) {
      const bool comparable =
          now.size() == before_.size() && now[i].processors == before_[i].processors;
      const double mean =
          comparable ? (now[i].seconds_of_others - before_[i].seconds_of_others) / seconds : 0;
      const double others = is_stale ? std::min(mean, now[i].others_now) : mean;
      spare_ = std::min(spare_, now[i].processors - std::max(0.0, others) + kSlack);
    }
    before_ = std::move(now);
    most_calls_before_ = is_stale ? 1 : most_calls_;
    most_calls_ = 1;
  }

  std::mutex mutex_;
  Clock::time_point time_;
  std::vector<Capacity> before_;
  double spare_ = HUGE_VAL;
  /// Peak concurrent calls, in this period and in the previous one.
  int most_calls_ = 1;
  int most_calls_before_ = 1;
};

}  // namespace

int spare_threads(int most) {
  if (most == 1) return 1;
  // Never destroyed: a thread may still run a model while the process exits.
  static auto* const meter = new LoadMeter;
  return static_cast<int>(std::clamp<double>(meter->per_call(), 1, most));
}

}  // namespace mxnet::core
