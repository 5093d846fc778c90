// What the core calls of GNU's OpenMP, on threads whose starts and ends ThreadSanitizer can see.
#include <thread>
#include <vector>

namespace {

thread_local int wanted = 1;
thread_local int team = 1;
thread_local int member = 0;

}  // namespace

extern "C" {

int omp_get_max_threads() { return wanted; }
int omp_get_num_threads() { return team; }
int omp_get_thread_num() { return member; }
int omp_in_parallel() { return team > 1 ? 1 : 0; }
void omp_set_num_threads(int threads) { wanted = threads; }

void GOMP_parallel(void (*body)(void*), void* data, unsigned threads, unsigned /*flags*/) {
  const int asked = threads != 0 ? static_cast<int>(threads) : wanted;
  const auto take_part = [=, size = team > 1 ? 1 : asked, inherited = wanted](int number) {
    const int outer_team = team, outer_member = member;
    wanted = inherited;
    team = size;
    member = number;
    body(data);
    team = outer_team;
    member = outer_member;
  };
  std::vector<std::thread> others;
  for (int number = 1; team == 1 && number < asked; ++number)
    others.emplace_back(take_part, number);
  take_part(0);
  for (std::thread& other : others) other.join();
}
}
