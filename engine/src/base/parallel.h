// Loops over threads. CMake compiles one of the runtimes in threading/.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "mxnet_core/tensor.h"

namespace mxnet::core {

/// Elements in one task of an elementwise loop: a scratch copy fits the stack and the L1 cache.
constexpr Index kBlock = 4096;

/// Calls `body(begin, count)` for each block of [0, size). The blocks are the same on any number
/// of threads, and so are the results. An exception reaches the caller.
void for_each_block(Index size, Index block, const std::function<void(Index, Index)>& body);

/// How many items of the given cost, in elements touched, make a task worth a thread.
constexpr Index items_per_task(Index cost) { return 1 + 8 * kBlock / (cost + 1); }

namespace threading {

/// Calls `task(i)` for each i in [0, count). The task does not throw.
void run(Index count, const std::function<void(Index)>& task);
/// Calls `step` on this thread until it returns false, and keeps the others awake from one step's
/// loops to the next's. MKL and oneDNN may get only one thread there. An exception reaches the
/// caller.
void with_threads_awake(const std::function<bool()>& step);

std::string runtime();
/// What the runtime is set to, which is cheap to ask.
int max_threads();
/// How many threads a loop really gets.
int thread_count();
/// The numbers of the processors that the runtime binds its threads to, if it does. It may have
/// bound this one, whose affinity then no longer shows them.
std::vector<int> bound_processors();
/// The most that `limited` can give.
int most_threads();
/// Runs `body` so that its loops, oneDNN's too, have this many threads, or as many as the system
/// allows. Other callers keep theirs. With Microsoft's runtime, calls that overlap all have the
/// number of the first.
void limited(int threads, const std::function<void()>& body);

}  // namespace threading
}  // namespace mxnet::core
