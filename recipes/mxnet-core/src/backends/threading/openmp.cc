// Keep to OpenMP 2.0, which is all that MSVC's /openmp has.
#include <limits>

#include "backends/threading/openmp_library.h"
#include "base/parallel.h"

#ifndef _OPENMP
#error "USE_OPENMP is on, but OPENMP_COMPILE_OPTIONS do not switch OpenMP on"
#endif

// Not every compiler that can target a runtime has its omp.h.
extern "C" int omp_get_max_threads();
extern "C" void omp_set_num_threads(int threads);

namespace mxnet::core::threading {

void run(Index count, const std::function<void(Index)>& task) {
#pragma omp parallel for schedule(static)
  for (Index i = 0; i < count; ++i) task(i);
}

std::string runtime() {
  const std::string library = openmp_library();
  if (library.rfind("libgomp", 0) == 0) return "gnu";
  if (library.rfind("libiomp5", 0) == 0) return "intel";
  if (library.rfind("libomp", 0) == 0) return "llvm";
  if (library.rfind("vcomp", 0) == 0) return "msvc";
  // A runtime that is linked statically has no file to go by.
  return MXNET_CORE_THREADING;
}

int max_threads() { return omp_get_max_threads(); }

int thread_count() {
  int count = 0;
#pragma omp parallel reduction(+ : count)
  count += 1;
  return count;
}

int most_threads() { return std::numeric_limits<int>::max(); }

void limited(int threads, const std::function<void()>& body) {
  survive_forks();
  const struct Restore {
    int threads;
    ~Restore() { omp_set_num_threads(threads); }
  } restore{omp_get_max_threads()};
  omp_set_num_threads(threads);
  body();
}

}  // namespace mxnet::core::threading
