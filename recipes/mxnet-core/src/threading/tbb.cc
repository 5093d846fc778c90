#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include "parallel.h"

namespace mxnet::core::threading {

void run(Index count, const std::function<void(Index)>& task) {
  tbb::parallel_for(Index{0}, count, task);
}

std::string runtime() { return "tbb"; }

int max_threads() { return tbb::this_task_arena::max_concurrency(); }

int thread_count() { return max_threads(); }

}  // namespace mxnet::core::threading
