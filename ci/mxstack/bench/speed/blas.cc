// Usage: speed sgemm|dgemm SIDE
// It is built for MKL, and for SciPy's build of OpenBLAS, whose names have the prefix `scipy_`.
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "timing.h"

#ifdef ON_OPENBLAS
#define cblas_sgemm scipy_cblas_sgemm
#define cblas_dgemm scipy_cblas_dgemm
#endif

template <typename T>
using Gemm = void(int layout, int transpose_a, int transpose_b, int m, int n, int k, T alpha,
                  const T* a, int lda, const T* b, int ldb, T beta, T* c, int ldc);
extern "C" Gemm<float> cblas_sgemm;
extern "C" Gemm<double> cblas_dgemm;

namespace {

template <typename T>
int time_gemm(Gemm<T>* gemm, int side) {
  constexpr int kRowMajor = 101, kNoTranspose = 111;
  const std::vector<T> a(static_cast<std::size_t>(side) * side, 1), b(a.size(), 1);
  std::vector<T> c(a.size());
  print_fastest([&] {
    gemm(kRowMajor, kNoTranspose, kNoTranspose, side, side, side, 1, a.data(), side, b.data(), side,
         0, c.data(), side);
  });
  return c.back() == static_cast<T>(side) ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const int side = std::stoi(argv[2]);
  return std::string_view(argv[1]) == "sgemm" ? time_gemm<float>(cblas_sgemm, side)
                                              : time_gemm<double>(cblas_dgemm, side);
}
