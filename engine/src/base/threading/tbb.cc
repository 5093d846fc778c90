#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <limits>
#include <memory>

#include "base/parallel.h"

namespace mxnet::core::threading {

void run(Index count, const std::function<void(Index)>& task) {
  tbb::parallel_for(Index{0}, count, task);
}

void with_threads_awake(const std::function<bool()>& step) {
  while (step()) {
  }
}

std::string runtime() { return "tbb"; }

int max_threads() { return tbb::this_task_arena::max_concurrency(); }

int thread_count() { return max_threads(); }

std::vector<int> bound_processors() { return {}; }

int most_threads() { return std::numeric_limits<int>::max(); }

void limited(int threads, const std::function<void()>& body) {
  // Isolation stops a waiting thread from stealing the caller's other tasks while it holds a lock.
  if (threads == max_threads()) return tbb::this_task_arena::isolate(body);
  // Creating an arena takes longer than running a small model.
  thread_local std::unique_ptr<tbb::task_arena> kept;
  std::unique_ptr<tbb::task_arena> arena = std::move(kept);
  if (!arena || arena->max_concurrency() != threads) {
    arena = std::make_unique<tbb::task_arena>(threads);
  }
  arena->execute(body);
  kept = std::move(arena);
}

}  // namespace mxnet::core::threading
