// Many threads load, plan, run, quantize and drop models at once. The sanitizers run this.
#include <cstdio>
#include <future>

#include "network.h"

namespace {

constexpr int kCallers = 4;
constexpr Index kSides[] = {9, 40, 23, 14};

Network residual() {
  Network network({1, 16, 9, 9});
  Network::Id x = 0;
  for (int block = 0; block < 3; ++block) {
    const Network::Id inner = network.normalise(network.convolve(x));
    x = network.add("relu", {network.add("elemwise_add", {x, inner})});
  }
  return network;
}

core::Array result_of(const core::Model& model, Index side) {
  const Shape shape{1, 16, side, side};
  const std::vector<float> x = drawn(shape, 0, -0.25F);
  return model.run({{"n0", {x, shape}}}).back();
}

void call(const Network& network, const core::Model& shared, int caller) {
  const core::Model own = network.loaded(1);
  for (int turn = 0; turn < 8; ++turn) {
    const Index side = kSides[(caller + turn) % 4];
    // 0 adapts to the load.
    const core::Model model = shared.with_threads((caller + turn / 2) % 4);
    expect(relative_error(result_of(model, side), result_of(own, side)) < 1e-4F, "results differ");
    if (turn != 2 * caller) continue;
    const Shape shape{1, 16, side, side};
    const std::vector<float> x = drawn(shape, 0, -0.25F);
    const core::Model small = model.quantize({{{"n0", {x, shape}}}});
    expect(relative_error(result_of(small, side), result_of(own, side)) < 0.1F, "int8 differs");
  }
}

}  // namespace

int main() {
  try {
    const Network network = residual();
    const core::Model shared = network.loaded(0);
    std::vector<std::future<void>> callers;
    callers.reserve(kCallers);
    for (int caller = 0; caller < kCallers; ++caller)
      callers.push_back(
          std::async(std::launch::async, [&, caller] { call(network, shared, caller); }));
    for (std::future<void>& caller : callers) caller.get();
  } catch (const std::exception& error) {
    std::puts(error.what());
    return 1;
  }
  std::puts("the callers passed");
}
