// What the system says of its processors. CMake compiles the system's own cores_*.cc.
#pragma once

#include <cmath>
#include <vector>

namespace mxnet::core {

/// The physical cores that this process may use.
int usable_cores();

/// Processor time that this process shares with others: that of its affinity, or a cgroup's quota.
struct Capacity {
  double processors;
  /// How much of it the other processes have had, since some fixed time.
  double seconds_of_others;
  /// At most how many of their threads want it at this moment.
  double others_now = HUGE_VAL;
};

std::vector<Capacity> capacities();

/// How many more threads the system would let this process have, up to `wanted`.
int startable_threads(int wanted);

}  // namespace mxnet::core
