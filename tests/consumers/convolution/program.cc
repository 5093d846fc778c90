// A layer whose channels the core would put in blocks of 8, with AVX2.
#include <mxnet_core/convolution.h>

#include <cstdio>
#include <exception>
#include <vector>

int main() try {
  const std::vector<float> x(8UL * 24 * 24, 1);
  const std::vector<float> w(8UL * 8 * 3 * 3, 1);
  std::vector<float> y(8UL * 22 * 22);
  mxnet::core::convolution_forward({}, {x.data(), {1, 8, 24, 24}}, {w.data(), {8, 8, 3, 3}},
                                   std::nullopt, {y.data(), {1, 8, 22, 22}});
  std::printf("sum: %g\n", y.back());
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
