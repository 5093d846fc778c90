#include <sched.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "base/cores.h"

namespace mxnet::core {
namespace {

namespace fs = std::filesystem;

int cores_in_affinity() {
  std::vector<cpu_set_t> allowed(16);
  const std::size_t bytes = allowed.size() * sizeof(cpu_set_t);
  if (sched_getaffinity(0, bytes, allowed.data()) != 0) {
    return static_cast<int>(std::thread::hardware_concurrency());
  }
  std::set<std::string> cores;
  for (std::size_t cpu = 0; cpu < bytes * 8; ++cpu) {
    if (CPU_ISSET_S(cpu, bytes, allowed.data()) == 0) continue;
    std::string siblings = std::to_string(cpu);
    std::ifstream("/sys/devices/system/cpu/cpu" + siblings + "/topology/thread_siblings_list") >>
        siblings;
    cores.insert(siblings);
  }
  return static_cast<int>(cores.size());
}

// A container's share of processor time, by version 2 or 1 of cgroups. With more threads than
// that, all would wait for the one that is held back.
double quota_in(const fs::path& group) {
  double time = 0;
  double period = 0;
  if (!(std::ifstream(group / "cpu.max") >> time >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> time;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return time > 0 && period > 0 ? std::ceil(time / period) : HUGE_VAL;
}

}  // namespace

int usable_cores() {
  double cores = cores_in_affinity();
  std::ifstream groups("/proc/self/cgroup");
  // Each line is NUMBER:CONTROLLERS:PATH, and version 2 names no controller.
  for (std::string line; std::getline(groups, line);) {
    const std::size_t first = line.find(':') + 1;
    const std::size_t last = line.find(':', first);
    const fs::path root = "/sys/fs/cgroup/" + line.substr(first, last - first);
    fs::path group = fs::path(line.substr(last + 1)).relative_path();
    for (; !group.empty(); group = group.parent_path()) {
      cores = std::min(cores, quota_in(root / group));
    }
    cores = std::min(cores, quota_in(root));
  }
  return std::max(1, static_cast<int>(cores));
}

}  // namespace mxnet::core
