#include <dlfcn.h>
#include <pthread.h>

#include "base/parallel.h"
#include "base/threading/openmp_library.h"

namespace mxnet::core::threading {
namespace {

// Looks up a function newer than OpenMP 2.0. Null if the runtime lacks it.
template <typename Function>
Function* function_named(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

}  // namespace

std::string openmp_library() {
  void* const symbol = dlsym(RTLD_DEFAULT, "omp_get_max_threads");
  Dl_info info{};
  if (symbol == nullptr || dladdr(symbol, &info) == 0) return "";
  const std::string path = info.dli_fname;
  return path.substr(path.rfind('/') + 1);
}

// In a forked child, libgomp waits forever for the parent's threads. So the forking thread first
// ends its team, and each process starts a new one. The other runtimes handle this themselves.
void end_teams_at_forks(void (*ended)()) {
  static const auto pause = function_named<int(int)>("omp_pause_resource_all");
  constexpr int kHard = 2;  // omp_pause_hard
  [[maybe_unused]] static const bool registered =
      pthread_atfork(ended, nullptr, nullptr) == 0 && pause != nullptr &&
      openmp_library().rfind("libgomp", 0) == 0 &&
      pthread_atfork([] { pause(kHard); }, nullptr, nullptr) == 0;
}

std::vector<int> bound_processors() {
  const auto binds = function_named<int()>("omp_get_proc_bind");
  const auto places = function_named<int()>("omp_get_num_places");
  const auto size_of = function_named<int(int)>("omp_get_place_num_procs");
  const auto list = function_named<void(int, int*)>("omp_get_place_proc_ids");
  std::vector<int> processors;
  if (binds == nullptr || places == nullptr || size_of == nullptr || list == nullptr ||
      binds() == 0)
    return processors;
  for (int place = 0; place < places(); ++place) {
    const std::size_t known = processors.size();
    processors.resize(known + static_cast<std::size_t>(size_of(place)));
    list(place, processors.data() + known);
  }
  return processors;
}

}  // namespace mxnet::core::threading
