// Loops over threads. CMake compiles one of the runtimes in threading/.
#pragma once

#include <functional>
#include <string>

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
/// Calls `step(i)` in order, on this thread, and keeps the others awake from one step's loops to
/// the next's. MKL and oneDNN may get only one thread there. An exception reaches the caller.
void in_close_succession(Index count, const std::function<void(Index)>& step);

std::string runtime();
/// What the runtime is set to, which is cheap to ask.
int max_threads();
/// How many threads a loop really gets.
int thread_count();
/// The most that `limited` can give.
int most_threads();
/// Runs `body` so that its loops, oneDNN's too, have this many threads. Other callers keep theirs.
/// With Microsoft's runtime, calls that overlap all have the number of the first.
void limited(int threads, const std::function<void()>& body);

}  // namespace threading
}  // namespace mxnet::core
