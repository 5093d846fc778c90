// CPU count and load, from the operating system. CMake compiles the matching cores_*.cc.
#pragma once

#include <cmath>
#include <vector>

namespace mxnet::core {

/// The physical cores that this process may use.
int usable_cores();

/// CPU time shared with other processes: the CPUs in the affinity mask, or a cgroup's quota.
struct Capacity {
  double processors;
  /// The CPU time that other processes have used of it, since an arbitrary fixed time.
  double seconds_of_others;
  /// An upper bound on their currently runnable threads.
  double others_now = HUGE_VAL;
};

std::vector<Capacity> capacities();

/// How many more threads the system would let this process have, up to `wanted`.
int startable_threads(int wanted);

}  // namespace mxnet::core
