#include "base/call.h"

#include <atomic>
#include <thread>
#include <utility>

#include "base/parallel.h"

#ifndef _WIN32
#include <pthread.h>
#endif

namespace mxnet::core {
namespace {

constexpr std::chrono::milliseconds kPollPeriod{20};

// Atomics, since a forked child could inherit a mutex locked by a thread that it does not have.
std::atomic<int> at_work{0};
std::atomic<int> forks{0};

// This thread's outermost call, or null while that is paused.
thread_local Call* current = nullptr;
thread_local const std::function<void()>* current_poll = nullptr;

void nap() { std::this_thread::sleep_for(std::chrono::microseconds(100)); }

void enter() {
  for (++at_work; forks != 0; ++at_work) {
    --at_work;
    while (forks != 0) nap();
  }
}

void watch_for_forks() {
#ifndef _WIN32
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] {
    // Start OpenMP first. Prepare handlers run in reverse order of registration, and the one from
    // Intel's runtime blocks all parallel loops, so ours must run before it.
    threading::max_threads();
    const auto before = [] {
      ++forks;
      while (at_work != (current != nullptr ? 1 : 0)) nap();
    };
    const auto in_child = [] {
      forks = 0;
      at_work = current != nullptr ? 1 : 0;
    };
    pthread_atfork(before, [] { --forks; }, in_child);
  });
#endif
}

template <typename T>
struct ScopedAssignment {
  ScopedAssignment(T& place, T value) : variable(place), before(std::exchange(place, value)) {}
  ~ScopedAssignment() { variable = before; }

  T& variable;
  T before;
};

}  // namespace

Call::Call(int threads) : threads_(threads) {
  if (current != nullptr) return;
  watch_for_forks();
  enter();
  current = this;
  if (current_poll != nullptr) next_poll_ = Clock::now() + kPollPeriod;
}

Call::~Call() {
  if (current != this) return;
  current = nullptr;
  --at_work;
}

int Call::count() { return at_work; }

int Call::nominal_threads() {
  return current != nullptr ? current->threads_ : threading::max_threads();
}

bool Call::should_pause() {
  return current != nullptr &&
         (forks != 0 || (current_poll != nullptr && Clock::now() >= current->next_poll_));
}

void Call::pause() {
  outside([poll = current_poll] {
    if (poll != nullptr) (*poll)();
  });
  current->next_poll_ = Clock::now() + kPollPeriod;
}

void Call::outside(const std::function<void()>& body) {
  if (current == nullptr) return body();
  const ScopedAssignment<Call*> no_call(current, nullptr);
  const ScopedAssignment<const std::function<void()>*> no_poll(current_poll, nullptr);
  const struct Suspension {
    Suspension() { --at_work; }
    ~Suspension() { enter(); }
  } away;
  body();
}

void Call::polling(const std::function<void()>& poll, const std::function<void()>& body) {
  const ScopedAssignment setting(current_poll, &poll);
  body();
}

}  // namespace mxnet::core
