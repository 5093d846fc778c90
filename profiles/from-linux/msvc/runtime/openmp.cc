// Clang compiles OpenMP into calls of LLVM's runtime. These pass them on to Microsoft's, vcomp.
// A construct that is not here, such as a dynamic schedule, fails to link.
#include <omp.h>
#include <stdarg.h>
#include <stdlib.h>

extern "C" {
void _vcomp_barrier();
void _vcomp_fork(int in_parallel, int count, void* function, ...);
void _vcomp_set_num_threads(int threads);
}

namespace {

constexpr int kMostCaptures = 64;

// The caller clears the stack, so a region may be handed more arguments than it takes.
using Region = void (*)(int* global_thread, int* thread, ...);

template <typename, int... kIndex>
struct Caller {
  static void call(Region region, void** captures) {
    int thread = omp_get_thread_num();
    region(&thread, &thread, captures[kIndex]...);
  }
};

// This thread's part of the iterations from *low to *high, both included.
template <typename Count>
void share(int schedule, int* is_last, Count* low, Count* high, Count* stride, Count chunk) {
  const Count thread = omp_get_thread_num(), threads = omp_get_num_threads();
  const Count count = *high - *low + 1;
  const int static_in_chunks = 33;
  if ((schedule & 0xFF) == static_in_chunks) {
    *low += thread * chunk;
    *high = *low + chunk - 1;
    *stride = threads * chunk;
    *is_last = thread == (count - 1) / chunk % threads;
    return;
  }
  const Count each = count / threads, rest = count % threads;
  const Count last = *high;
  *low += thread * each + (thread < rest ? thread : rest);
  *high = *low + each - (thread < rest ? 0 : 1);
  *stride = count;
  *is_last = *low <= last && *high == last;
}

}  // namespace

extern "C" {

void __kmpc_fork_call(void*, int count, Region region, ...) {
  if (count > kMostCaptures) abort();
  void* captures[kMostCaptures] = {};
  va_list given;
  va_start(given, region);
  for (int i = 0; i < count; ++i) captures[i] = va_arg(given, void*);
  va_end(given);
  const auto member = __make_integer_seq<Caller, int, kMostCaptures>::call;
  _vcomp_fork(1, 2, reinterpret_cast<void*>(member), region, captures);
}

int __kmpc_global_thread_num(void*) { return omp_get_thread_num(); }
void __kmpc_push_num_threads(void*, int, int threads) { _vcomp_set_num_threads(threads); }
void __kmpc_barrier(void*, int) { _vcomp_barrier(); }
int __kmpc_master(void*, int) { return omp_get_thread_num() == 0; }
void __kmpc_end_master(void*, int) {}

#define DEFINE_STATIC_INIT(SUFFIX, Count)                                                  \
  void __kmpc_for_static_init_##SUFFIX(void*, int, int schedule, int* is_last, Count* low, \
                                       Count* high, Count* stride, Count, Count chunk) {   \
    share(schedule, is_last, low, high, stride, chunk);                                    \
  }

DEFINE_STATIC_INIT(4, int)
DEFINE_STATIC_INIT(4u, unsigned)
DEFINE_STATIC_INIT(8, long long)
DEFINE_STATIC_INIT(8u, unsigned long long)
void __kmpc_for_static_fini(void*, int) {}

// The answer 2 has the compiled code add its own part with atomic operations.
int __kmpc_reduce_nowait(void*, int, int, size_t, void*, void*, void*) { return 2; }
void __kmpc_end_reduce_nowait(void*, int, void*) {}

}  // extern "C"
