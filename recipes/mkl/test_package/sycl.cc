// One call into each of MKL's SYCL domains, on the processor's OpenCL device.
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <exception>
#include <iostream>
#include <numeric>
#include <oneapi/mkl.hpp>
#include <oneapi/mkl/experimental/data_fitting.hpp>
#include <sycl/sycl.hpp>
#include <vector>

namespace {

namespace mkl = oneapi::mkl;

template <typename T>
using Array = std::vector<T, sycl::usm_allocator<T, sycl::usm::alloc::shared>>;

template <typename T = float>
Array<T> array(sycl::queue& queue, const std::vector<T>& values) {
  return {values.begin(), values.end(), typename Array<T>::allocator_type(queue)};
}

template <typename T>
bool close(const Array<T>& found, const std::vector<T>& expected) {
  return std::equal(found.begin(), found.end(), expected.begin(), expected.end(),
                    [](T a, T b) { return std::abs(a - b) < 1e-4F; });
}

bool blas(sycl::queue& queue) {
  auto a = array(queue, {1, 2, 3, 4});
  auto c = array(queue, {0, 0, 0, 0});
  const auto plain = mkl::transpose::nontrans;
  mkl::blas::row_major::gemm(queue, plain, plain, 2, 2, 2, 1.0F, a.data(), 2, a.data(), 2, 0.0F,
                             c.data(), 2)
      .wait_and_throw();
  return close(c, {7, 10, 15, 22});
}

bool lapack(sycl::queue& queue) {
  auto a = array(queue, {4, 2, 2, 10});
  const auto size = mkl::lapack::potrf_scratchpad_size<float>(queue, mkl::uplo::lower, 2, 2);
  auto scratch = array(queue, std::vector<float>(size + 1));
  mkl::lapack::potrf(queue, mkl::uplo::lower, 2, a.data(), 2, scratch.data(), size)
      .wait_and_throw();
  return close(a, {2, 1, 2, 3});
}

bool dft(sycl::queue& queue) {
  auto x = array<std::complex<float>>(queue, {1, 2, 3, 4});
  mkl::dft::descriptor<mkl::dft::precision::SINGLE, mkl::dft::domain::COMPLEX> plan(4);
  plan.commit(queue);
  mkl::dft::compute_forward(plan, x.data()).wait_and_throw();
  return close(x, {{10, 0}, {-2, 2}, {-2, 0}, {-2, -2}});
}

bool sparse(sycl::queue& queue) {
  auto rows = array<std::int32_t>(queue, {0, 1, 3});
  auto columns = array<std::int32_t>(queue, {1, 0, 1});
  auto values = array(queue, {2, 3, 4});
  auto x = array(queue, {1, 10});
  auto y = array(queue, {0, 0});
  mkl::sparse::matrix_handle_t matrix = nullptr;
  mkl::sparse::init_matrix_handle(&matrix);
  mkl::sparse::set_csr_data(queue, matrix, 2, 2, 3, mkl::index_base::zero, rows.data(),
                            columns.data(), values.data())
      .wait_and_throw();
  mkl::sparse::gemv(queue, mkl::transpose::nontrans, 1.0F, matrix, x.data(), 0.0F, y.data())
      .wait_and_throw();
  mkl::sparse::release_matrix_handle(queue, &matrix).wait_and_throw();
  return close(y, {20, 43});
}

bool rng(sycl::queue& queue) {
  constexpr int kSize = 10000;
  auto x = array(queue, std::vector<float>(kSize));
  mkl::rng::philox4x32x10 engine(queue, 1);
  mkl::rng::generate(mkl::rng::uniform<float>(2, 4), engine, kSize, x.data()).wait_and_throw();
  const auto [low, high] = std::minmax_element(x.begin(), x.end());
  const float mean = std::accumulate(x.begin(), x.end(), 0.0F) / kSize;
  return std::abs(*low - 2) < 0.01F && std::abs(*high - 4) < 0.01F && std::abs(mean - 3) < 0.05F;
}

bool stats(sycl::queue& queue) {
  auto x = array(queue, {1, 2, 3, 10});
  auto mean = array(queue, std::vector<float>(1));
  mkl::stats::mean(queue, mkl::stats::make_dataset(1, 4, x.data()), mean.data()).wait_and_throw();
  return close(mean, std::vector<float>(1, 4));
}

bool vm(sycl::queue& queue) {
  auto x = array(queue, {1, 4, 9, 16});
  auto y = array(queue, {0, 0, 0, 0});
  mkl::vm::sqrt(queue, 4, x.data(), y.data()).wait_and_throw();
  return close(y, {1, 2, 3, 4});
}

// On a processor, Intel has it for 64-bit integers only.
#ifdef MKL_ILP64
bool data_fitting(sycl::queue& queue) {
  namespace fitting = mkl::experimental::data_fitting;
  auto knots = array(queue, {0, 1, 2});
  auto values = array(queue, {0, 2, 6});
  auto coefficients = array(queue, {0, 0, 0, 0});
  auto sites = array(queue, {0.5F, 1.5F});
  auto y = array(queue, {0, 0});
  fitting::spline<float, fitting::linear_spline::default_type> line(queue);
  line.set_partitions(knots.data(), 3).set_function_values(values.data());
  line.set_coefficients(coefficients.data()).construct().wait_and_throw();
  fitting::interpolate(line, sites.data(), 2, y.data()).wait_and_throw();
  return close(y, {1, 4});
}
#endif

// Only a SYCL compiler makes kernels.
#ifdef SYCL_LANGUAGE_VERSION
bool own_kernel(sycl::queue& queue) {
  auto x = array(queue, {1, 2, 3, 4});
  float* const data = x.data();
  queue.parallel_for(4, [=](sycl::id<1> i) { data[i] *= data[i]; }).wait_and_throw();
  return close(x, {1, 4, 9, 16});
}
#endif

}  // namespace

int main() try {
  sycl::queue queue(sycl::cpu_selector_v);
  const sycl::device device = queue.get_device();
  std::cout << "device: " << device.get_info<sycl::info::device::name>() << " ("
            << device.get_platform().get_info<sycl::info::platform::name>() << ")\n";
  bool right = true;
  const auto check = [&](const char* name, bool (*test)(sycl::queue&)) {
    const bool passed = test(queue);
    std::cout << name << ": " << (passed ? "right" : "wrong") << '\n';
    right = right && passed;
  };
  check("blas", blas);
  check("lapack", lapack);
  check("dft", dft);
  check("sparse", sparse);
  check("rng", rng);
  check("stats", stats);
  check("vm", vm);
#ifdef MKL_ILP64
  check("data fitting", data_fitting);
#endif
#ifdef SYCL_LANGUAGE_VERSION
  check("own kernel", own_kernel);
#endif
  std::cout << "mkl sycl test " << (right ? "passed" : "failed") << '\n';
  return right ? 0 : 1;
} catch (const std::exception& error) {
  std::cout << error.what() << '\n';
  return 1;
}
