#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>

/// Prints the milliseconds of the fastest call in half a second of calls.
template <typename Work>
void print_fastest(const Work& work) {
  using Clock = std::chrono::steady_clock;
  work();
  auto best = Clock::duration::max();
  for (const auto end = Clock::now() + std::chrono::milliseconds(500); Clock::now() < end;) {
    const auto start = Clock::now();
    work();
    best = std::min(best, Clock::now() - start);
  }
  std::printf("%f\n", std::chrono::duration<double, std::milli>(best).count());
}
