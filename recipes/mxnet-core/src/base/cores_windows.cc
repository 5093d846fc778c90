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

}  // namespace mxnet::core
