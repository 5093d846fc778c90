#include <windows.h>

#include "base/parallel.h"
#include "base/threading/openmp_library.h"

namespace mxnet::core::threading {

std::string openmp_library() {
  // Windows has no process-wide symbol table to ask.
  for (const char* name : {"libiomp5md.dll", "libgomp-1.dll", "libomp.dll", "libomp140.x86_64.dll",
                           "vcomp140.dll", "vcomp140d.dll"}) {
    if (GetModuleHandleA(name) != nullptr) return name;
  }
  return "";
}

void end_teams_at_forks(void (* /*ended*/)()) {}

std::vector<int> bound_processors() { return {}; }

}  // namespace mxnet::core::threading
