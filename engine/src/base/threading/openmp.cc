// Keep to OpenMP 2.0, which is all that MSVC's /openmp has.
#include <cstdlib>
#include <exception>
#include <limits>
#include <mutex>
#include <string_view>
#include <utility>

#include "base/cores.h"
#include "base/parallel.h"
#include "base/threading/openmp_library.h"
#include "base/threading/team.h"

#ifndef _OPENMP
#error "USE_OPENMP is on, but OPENMP_COMPILE_OPTIONS do not switch OpenMP on"
#endif

// Not every compiler that can target a runtime has its omp.h.
extern "C" int omp_get_max_threads();
extern "C" int omp_get_thread_num();
extern "C" int omp_in_parallel();
extern "C" void omp_set_num_threads(int threads);

namespace mxnet::core::threading {
namespace {

const bool kUserChoseHowToWait =
    std::getenv("OMP_WAIT_POLICY") != nullptr || std::getenv("GOMP_SPINCOUNT") != nullptr;

// The team that this thread leads. Null while the team is running a loop.
thread_local ThreadTeam* idle_team = nullptr;
thread_local bool has_woken_threads = false;
// The size of the OpenMP team that this thread is known to have.
thread_local int team_size = 1;

void with_a_team(const std::function<void()>& body) {
  ThreadTeam team(omp_get_max_threads());
  std::exception_ptr error;
#pragma omp parallel
  {
    const int member = omp_get_thread_num();
    if (member != 0) {
      team.follow(member);
    } else {
      idle_team = &team;
      try {
        body();
      } catch (...) {
        error = std::current_exception();
      }
      idle_team = nullptr;
      team.dismiss();
    }
  }
  if (error) std::rethrow_exception(error);
}

// OpenMP runtimes abort when they cannot create a thread. So grow the team only by as many threads
// as a probe could start, and do it now, before the call uses up the memory for their stacks.
void set_team(int threads) {
  const int before = team_size;
  if (threads > team_size) threads = team_size + startable_threads(threads - team_size);
  omp_set_num_threads(threads);
  // A team of one leaves the existing workers idle. Any other size ends the surplus workers.
  if (threads > 1) team_size = threads;
  if (threads > before) thread_count();
}

// vcomp reports an error if its thread count is set inside a parallel region. The count is also
// process-wide, and must not change under a running kernel. So overlapping calls share the first
// one's count, and the last to finish restores the old value.
void limited_on_vcomp(int threads, const std::function<void()>& body) {
  if (omp_in_parallel() != 0) return body();
  static std::mutex mutex;
  static int calls = 0, shared = 0, before = 0;
  const struct Call {
    explicit Call(int wanted) {
      const std::lock_guard lock(mutex);
      if (calls++ == 0) {
        before = omp_get_max_threads();
        shared = wanted;
      }
      omp_set_num_threads(shared);
    }

    ~Call() {
      const std::lock_guard lock(mutex);
      if (--calls == 0) omp_set_num_threads(before);
    }
  } call(threads);
  body();
}

}  // namespace

void run(Index count, const std::function<void(Index)>& task) {
  if (ThreadTeam* const team = std::exchange(idle_team, nullptr)) {
    team->run(count, task);
    idle_team = team;
    return;
  }
  has_woken_threads = true;
#pragma omp parallel for schedule(static)
  for (Index i = 0; i < count; ++i) task(i);
}

// libgomp stops spin-waiting between loops once the process has more OpenMP threads than CPUs,
// which happens as soon as a second thread uses it. The other runtimes keep spinning.
void with_threads_awake(const std::function<bool()>& step) {
  static const bool sleeps = !kUserChoseHowToWait && runtime() == "gnu";
  const bool needs_team = sleeps && omp_get_max_threads() > 1 && omp_in_parallel() == 0;
  // Start the team only after a first parallel loop, so that a small model wakes no threads.
  has_woken_threads = false;
  while (!(needs_team && has_woken_threads)) {
    if (!step()) return;
  }
  with_a_team([&] {
    while (step()) {
    }
  });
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

// Inside a ThreadTeam, OpenMP would report the next nesting level of OMP_NUM_THREADS.
int max_threads() { return idle_team != nullptr ? idle_team->members() : omp_get_max_threads(); }

int thread_count() {
  int count = 0;
#pragma omp parallel reduction(+ : count)
  count += 1;
  return count;
}

int most_threads() { return std::numeric_limits<int>::max(); }

void limited(int threads, const std::function<void()>& body) {
  constexpr bool kVcomp = std::string_view(MXNET_CORE_THREADING) == "msvc";
  if (kVcomp) return limited_on_vcomp(threads, body);
  end_teams_at_forks([] { team_size = 1; });
  const struct Restore {
    int threads;
    ~Restore() { omp_set_num_threads(threads); }
  } restore{omp_get_max_threads()};
  // Within the caller's own parallel region, loops have one thread.
  omp_in_parallel() != 0 ? omp_set_num_threads(threads) : set_team(threads);
  body();
}

}  // namespace mxnet::core::threading
