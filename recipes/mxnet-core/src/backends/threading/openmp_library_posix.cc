#include <dlfcn.h>
#include <pthread.h>

#include "backends/threading/openmp_library.h"

namespace mxnet::core::threading {

std::string openmp_library() {
  void* const symbol = dlsym(RTLD_DEFAULT, "omp_get_max_threads");
  Dl_info info{};
  if (symbol == nullptr || dladdr(symbol, &info) == 0) return "";
  const std::string path = info.dli_fname;
  return path.substr(path.rfind('/') + 1);
}

// In a child, GNU's runtime waits for ever for the threads of its parent. So the thread that forks
// first ends its team, and each process starts a new one. The other runtimes see to this
// themselves.
void survive_forks() {
  static const auto pause =
      reinterpret_cast<int (*)(int)>(dlsym(RTLD_DEFAULT, "omp_pause_resource_all"));
  constexpr int kHard = 2;  // omp_pause_hard
  [[maybe_unused]] static const bool registered =
      pause != nullptr && openmp_library().rfind("libgomp", 0) == 0 &&
      pthread_atfork([] { pause(kHard); }, nullptr, nullptr) == 0;
}

}  // namespace mxnet::core::threading
