// doctest's command line, and --isa=NAME: skip the run unless the core uses that instruction set.
#define DOCTEST_CONFIG_IMPLEMENT
#if defined(_MSC_VER) && defined(__clang__)
// Wine's headers lack parts of Microsoft's C runtime, and have `open` as a macro.
#include <io.h>
#include <time.h>
#undef open
#define gmtime_s(out, time) (*(out) = *gmtime(time))
#define DOCTEST_CONFIG_NO_WINDOWS_SEH
#endif
#include <doctest.h>
#include <mxnet_core/runtime.h>

#include <cstdio>
#include <string>

int main(int argc, char** argv) {
  constexpr int kSkipped = 77;
  const std::string flag = "--isa=", isa = mxnet::core::runtime_info().isa;
  std::printf("isa: %s\n", isa.c_str());
  for (int i = 1; i < argc; ++i) {
    const std::string argument = argv[i];
    if (argument.rfind(flag, 0) == 0 && argument != flag + isa) return kSkipped;
  }
  return doctest::Context(argc, argv).run();
}
