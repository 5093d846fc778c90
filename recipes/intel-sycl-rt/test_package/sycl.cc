#include <algorithm>
#include <exception>
#include <iostream>
#include <sycl/sycl.hpp>

int main() try {
  constexpr int kSize = 256;
  sycl::queue queue(sycl::cpu_selector_v);
  std::cout << "device: " << queue.get_device().get_info<sycl::info::device::name>() << '\n';
  int* const y = sycl::malloc_shared<int>(kSize, queue);
  queue.fill(y, 7, kSize).wait_and_throw();
  bool right = std::count(y, y + kSize, 7) == kSize;
#ifdef SYCL_LANGUAGE_VERSION
  queue.parallel_for(kSize, [=](sycl::id<1> i) { y[i] *= static_cast<int>(i); }).wait_and_throw();
  for (int i = 0; i < kSize; ++i) right = right && y[i] == 7 * i;
  std::cout << "own kernel: ran\n";
#endif
  sycl::free(y, queue);
  std::cout << "sycl test " << (right ? "passed" : "failed") << '\n';
  return right ? 0 : 1;
} catch (const std::exception& error) {
  std::cout << error.what() << '\n';
  return 1;
}
