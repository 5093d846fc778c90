#include <sys/sysctl.h>

#include <cstddef>

#include "base/cores.h"

namespace mxnet::core {

int usable_cores() {
  int cores = 1;
  std::size_t bytes = sizeof cores;
  return sysctlbyname("hw.physicalcpu", &cores, &bytes, nullptr, 0) == 0 ? cores : 1;
}

std::vector<Capacity> capacities() { return {}; }

int startable_threads(int wanted) { return wanted; }

}  // namespace mxnet::core
