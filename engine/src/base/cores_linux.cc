#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <limits>
#include <mutex>
#include <set>
#include <string>
#include <thread>

#include "base/cores.h"
#include "base/parallel.h"

namespace mxnet::core {
namespace {

namespace fs = std::filesystem;

// The numbers of the CPUs that this process may run on.
std::set<std::string> allowed_processors() {
  std::set<std::string> processors;
  for (const int cpu : threading::bound_processors()) processors.insert(std::to_string(cpu));
  std::vector<cpu_set_t> allowed(16);
  const std::size_t bytes = allowed.size() * sizeof(cpu_set_t);
  const bool known = sched_getaffinity(0, bytes, allowed.data()) == 0;
  for (std::size_t cpu = 0; cpu < (known ? bytes * 8 : std::thread::hardware_concurrency());
       ++cpu) {
    if (!known || CPU_ISSET_S(cpu, bytes, allowed.data()) != 0)
      processors.insert(std::to_string(cpu));
  }
  return processors;
}

// The process's cgroups (v1 or v2) and their ancestors.
std::vector<fs::path> cgroups() {
  std::vector<fs::path> all;
  std::ifstream groups("/proc/self/cgroup");
  // Each line is NUMBER:CONTROLLERS:PATH, and version 2 names no controller.
  for (std::string line; std::getline(groups, line);) {
    const std::size_t first = line.find(':') + 1;
    const std::size_t last = line.find(':', first);
    const std::string controllers = line.substr(first, last - first);
    if (!controllers.empty() && controllers.find("cpu") == std::string::npos) continue;
    const fs::path root = "/sys/fs/cgroup/" + controllers;
    fs::path group = fs::path(line.substr(last + 1)).relative_path();
    for (; !group.empty(); group = group.parent_path()) all.push_back(root / group);
    all.push_back(root);
  }
  return all;
}

// A cgroup's CPU quota, in CPUs. With more threads, all would wait for the one that is throttled.
double quota_in(const fs::path& group) {
  double time = 0;
  double period = 0;
  if (!(std::ifstream(group / "cpu.max") >> time >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> time;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return time > 0 && period > 0 ? std::ceil(time / period) : HUGE_VAL;
}

double seconds_in(const fs::path& group) {
  std::string key;
  double time = 0;
  if (std::ifstream(group / "cpuacct.usage") >> time) return time / 1e9;
  std::ifstream(group / "cpu.stat") >> key >> time;
  return key == "usage_usec" ? time / 1e6 : 0;
}

Capacity of_affinity(double own_seconds) {
  const std::set<std::string> allowed = allowed_processors();
  // Time used by niced processes counts only if this process is niced too.
  const bool is_nice = getpriority(PRIO_PROCESS, 0) > 0;
  double ticks = 0, running = HUGE_VAL;
  std::ifstream counters("/proc/stat");
  for (std::string key; counters >> key;) {
    if (key.rfind("cpu", 0) == 0 && allowed.count(key.substr(3)) != 0) {
      double user = 0, nice = 0, system = 0;
      counters >> user >> nice >> system;
      ticks += user + system + (is_nice ? nice : 0);
    }
    if (key == "procs_running") counters >> running;
    counters.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  }
  return {static_cast<double>(allowed.size()),
          ticks / static_cast<double>(sysconf(_SC_CLK_TCK)) - own_seconds, running - 1};
}

}  // namespace

int usable_cores() {
  std::set<std::string> physical;
  for (std::string cpu : allowed_processors()) {
    std::ifstream("/sys/devices/system/cpu/cpu" + cpu + "/topology/thread_siblings_list") >> cpu;
    physical.insert(cpu);
  }
  auto cores = static_cast<double>(physical.size());
  for (const fs::path& group : cgroups()) cores = std::min(cores, quota_in(group));
  return std::max(1, static_cast<int>(cores));
}

std::vector<Capacity> capacities() {
  const double own_seconds = static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
  std::vector<Capacity> all{of_affinity(own_seconds)};
  for (const fs::path& group : cgroups()) {
    if (const double quota = quota_in(group); quota != HUGE_VAL)
      all.push_back({quota, seconds_in(group) - own_seconds, all[0].others_now});
  }
  return all;
}

int startable_threads(int wanted) {
  std::vector<std::thread> threads;
  std::vector<long> ids(static_cast<std::size_t>(wanted));
  threads.reserve(ids.size());
  std::mutex all_started;
  {
    const std::lock_guard starting(all_started);
    for (long& id : ids) {
      try {
        threads.emplace_back([&] {
          id = syscall(SYS_gettid);
          const std::lock_guard wait(all_started);
        });
      } catch (const std::exception&) {
        break;
      }
    }
  }
  for (std::size_t i = 0; i < threads.size(); ++i) {
    threads[i].join();
    // A joined thread briefly still counts against the limits. Signal 0 tests whether it exists.
    for (int tries = 0; tries < 1000 && syscall(SYS_tgkill, getpid(), ids[i], 0) == 0; ++tries)
      std::this_thread::yield();
  }
  return static_cast<int>(threads.size());
}

}  // namespace mxnet::core
