#include <windows.h>

#include <vector>

#include "base/cores.h"

namespace mxnet::core {

int usable_cores() {
  DWORD_PTR allowed = 0;
  DWORD_PTR all = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all);
  DWORD bytes = 0;
  GetLogicalProcessorInformation(nullptr, &bytes);
  std::vector<SYSTEM_LOGICAL_PROCESSOR_INFORMATION> parts(
      bytes / sizeof(SYSTEM_LOGICAL_PROCESSOR_INFORMATION));
  if (!GetLogicalProcessorInformation(parts.data(), &bytes)) return 1;
  int cores = 0;
  for (const auto& part : parts) {
    // A process in several processor groups has no mask.
    const bool usable = allowed == 0 || (part.ProcessorMask & allowed) != 0;
    if (part.Relationship == RelationProcessorCore && usable) ++cores;
  }
  return cores > 0 ? cores : 1;
}

std::vector<Capacity> capacities() {
  FILETIME idle, kernel, user, start, end, own_kernel, own_user;
  if (!GetSystemTimes(&idle, &kernel, &user) ||
      !GetProcessTimes(GetCurrentProcess(), &start, &end, &own_kernel, &own_user)) {
    return {};
  }
  const auto seconds = [](FILETIME time) {
    return (time.dwHighDateTime * 0x1p32 + time.dwLowDateTime) / 1e7;
  };
  SYSTEM_INFO system;
  GetSystemInfo(&system);
  // The kernel's time includes the idle time.
  const double busy = seconds(kernel) - seconds(idle) + seconds(user);
  return {{static_cast<double>(system.dwNumberOfProcessors),
           busy - seconds(own_kernel) - seconds(own_user)}};
}

int startable_threads(int wanted) { return wanted; }

}  // namespace mxnet::core
