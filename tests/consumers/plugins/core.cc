#include <mxnet_core/convolution.h>

#include <vector>

// Zero if a layer that is large enough for threads is right.
extern "C" int work() {
  const std::vector<float> x(4UL * 32 * 56 * 56, 1);
  const std::vector<float> w(32UL * 32 * 3 * 3, 1);
  std::vector<float> y(4UL * 32 * 54 * 54);
  mxnet::core::convolution_forward({}, {x.data(), {4, 32, 56, 56}}, {w.data(), {32, 32, 3, 3}},
                                   std::nullopt, {y.data(), {4, 32, 54, 54}});
  return y.back() < 287.9F || y.back() > 288.1F;
}
