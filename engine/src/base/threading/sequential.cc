#include "base/parallel.h"

namespace mxnet::core::threading {

void run(Index count, const std::function<void(Index)>& task) {
  for (Index i = 0; i < count; ++i) task(i);
}

void with_threads_awake(const std::function<bool()>& step) {
  while (step()) {
  }
}

std::string runtime() { return "sequential"; }

int max_threads() { return 1; }

int thread_count() { return 1; }

std::vector<int> bound_processors() { return {}; }

int most_threads() { return 1; }

void limited(int /*threads*/, const std::function<void()>& body) { body(); }

}  // namespace mxnet::core::threading
