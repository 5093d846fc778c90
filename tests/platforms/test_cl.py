"""What Microsoft's compiler and runtimes ask of the core, as far as stand-ins can show it."""

from support.home import ROOT, run

CORE = ROOT / "engine"
WINDOWS_MACROS = """
#define min(a, b) (((a) < (b)) ? (a) : (b))
#define max(a, b) (((a) > (b)) ? (a) : (b))
#define far
#define near
#define small char
#define interface struct
"""
# vcomp has one number of threads for the process, and takes it only outside parallel regions.
ON_VCOMP = """
#include <atomic>
#include <cassert>
#include <thread>

#include "base/threading/team.cc"
#include "base/threading/openmp.cc"

std::atomic<int> number{8}, stage{0};
bool in_parallel = false;
int omp_get_max_threads() { return number; }
int omp_get_thread_num() { return 0; }
int omp_in_parallel() { return in_parallel; }
void omp_set_num_threads(int threads) { assert(!in_parallel); number = threads; }
std::string mxnet::core::threading::openmp_library() { return "vcomp140.dll"; }
void mxnet::core::threading::end_teams_at_forks(void (*)()) {}
int mxnet::core::startable_threads(int wanted) { return wanted; }

void await(int wanted) { while (stage < wanted) std::this_thread::yield(); }

int main() {
  using mxnet::core::threading::limited;
  std::thread first([] {
    limited(2, [] { stage = 1; await(2); assert(number == 2); });
    stage = 3;
  });
  await(1);
  limited(4, [] { const int found = number; stage = 2; await(3); assert(number == found); });
  first.join();
  assert(number == 8);
  in_parallel = true;
  limited(2, [] { stage = 4; });
  assert(stage == 4);
}
"""


def test_the_public_headers_compile_after_the_macros_of_windows_h(tmp_path):
    headers = [file for file in (CORE / "include/mxnet_core").iterdir() if file.name != "mshadow.h"]
    lines = [line for file in headers for line in file.read_text().splitlines()]
    # Microsoft's library withstands the macros, and GCC's does not.
    standard = [line for line in lines if line.startswith("#include <")]
    ours = [f"#include <mxnet_core/{file.name}>" for file in headers]
    (tmp_path / "all.cc").write_text("\n".join([*standard, WINDOWS_MACROS, *ours]))
    run("g++", "-std=c++17", "-fsyntax-only", f"-I{CORE}/include", "all.cc", cwd=tmp_path)


def test_vcomps_number_of_threads_is_not_changed_under_a_running_call(tmp_path):
    (tmp_path / "main.cc").write_text(ON_VCOMP)
    flags = ("-std=c++17", "-pthread", "-D_OPENMP", '-DMXNET_CORE_THREADING="msvc"')
    run("g++", *flags, f"-I{CORE}/include", f"-I{CORE}/src", "main.cc", "-omain", cwd=tmp_path)
    run(tmp_path / "main")
