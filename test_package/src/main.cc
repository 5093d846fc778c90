// Usage: smoke [--inference] [KEY=VALUE]...
// Each KEY=VALUE is a line that the run-time report must have.
#include <mxnet_core/runtime.h>

#include <cstdio>

#include "smoke.h"

namespace {

// The value may leave out the last numbers of a version.
void check_report(const std::string& report, const std::string& expected) {
  const std::size_t equals = expected.find('=');
  const std::string line = "\n" + expected.substr(0, equals) + ": " + expected.substr(equals + 1);
  const std::string text = "\n" + report;
  smoke::expect(
      text.find(line + "\n") != std::string::npos || text.find(line + ".") != std::string::npos,
      "the graph asked for " + expected + ", but the report above disagrees");
}

void check_training_is_refused() {
  std::string message;
  try {
    smoke::check_training();
  } catch (const std::runtime_error& error) {
    message = error.what();
  }
  smoke::expect(message.find("`workload` must be training") != std::string::npos,
                "training did not name the option that it needs: " + message);
  std::puts("training: refused");
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const std::string report = mxnet::core::to_string(mxnet::core::runtime_info());
    std::fputs(report.c_str(), stdout);
    smoke::trains = argc < 2 || std::string(argv[1]) != "--inference";
    for (int i = smoke::trains ? 1 : 2; i < argc; ++i) check_report(report, argv[i]);
    smoke::check_kernels();
    smoke::check_model();
    smoke::trains ? smoke::check_training() : check_training_is_refused();
  } catch (const std::exception& error) {
    std::printf("smoke test failed: %s\n", error.what());
    return 1;
  }
  std::puts("smoke test passed");
  return 0;
}
