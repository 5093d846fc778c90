#include <iostream>
#include <oneapi/mkl/vm.hpp>
#include <sycl/sycl.hpp>

int main() {
  sycl::queue queue(sycl::cpu_selector_v);
  float* const x = sycl::malloc_shared<float>(2, queue);
  x[0] = 9;
  x[1] = 16;
  oneapi::mkl::vm::sqrt(queue, 2, x, x).wait();
  std::cout << x[0] << ' ' << x[1] << '\n';
}
