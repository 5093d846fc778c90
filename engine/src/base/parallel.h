// Parallel loops. CMake compiles one of the runtimes in threading/.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "mxnet_core/tensor.h"

namespace mxnet::core {

/// Elements in one task of an elementwise loop: a scratch copy fits the stack and the L1 cache.
constexpr Index kBlock = 4096;

/// Calls `body(begin, count)` for each block of [0, size), in parallel. The blocks, and so the
/// results, do not depend on the thread count. An exception propagates to the caller.
void for_each_block(Index size, Index block, const std::function<void(Index, Index)>& body);

constexpr Index ceil_div(Index count, Index size) { return (count + size - 1) / size; }

/// The grain size: how many items make a worthwhile task, if each touches `cost` elements.
constexpr Index items_per_task(Index cost) { return 1 + 8 * kBlock / (cost + 1); }

namespace threading {

/// Calls `task(i)` for each i in [0, count). The task does not throw.
void run(Index count, const std::function<void(Index)>& task);
/// Calls `step` on this thread until it returns false, keeping the worker threads spinning between
/// parallel loops. MKL and oneDNN may run single-threaded inside it. Exceptions propagate.
void with_threads_awake(const std::function<bool()>& step);

std::string runtime();
/// The runtime's configured thread count. Cheap.
int max_threads();
/// How many threads a loop really gets.
int thread_count();
/// The CPUs that the runtime pins its threads to, if any. The calling thread may be pinned too, so
/// its affinity mask no longer shows them all.
std::vector<int> bound_processors();
/// The largest thread count that `limited` supports.
int most_threads();
/// Runs `body` with this many threads for its parallel loops, including oneDNN's, or as many as the
/// system allows. Other callers are unaffected, except with Microsoft's runtime, where overlapping
/// calls all use the first one's count.
void limited(int threads, const std::function<void()>& body);

}  // namespace threading
}  // namespace mxnet::core
