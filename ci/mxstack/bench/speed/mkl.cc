// Usage: speed matmul|fft
#include <mkl_cblas.h>
#include <mkl_dfti.h>

#include <complex>
#include <string_view>
#include <vector>

#include "timing.h"

int main(int argc, char** argv) {
  constexpr MKL_LONG kSide = 512;
  if (argc == 2 && std::string_view(argv[1]) == "matmul") {
    std::vector<float> a(kSide * kSide, 1), c(kSide * kSide);
    print_fastest([&] {
      cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, kSide, kSide, kSide, 1, a.data(),
                  kSide, a.data(), kSide, 0, c.data(), kSide);
    });
    return c.back() == kSide ? 0 : 1;
  }
  std::vector<std::complex<float>> in(kSide * kSide, 1), out(kSide * kSide);
  const MKL_LONG sides[] = {kSide, kSide};
  DFTI_DESCRIPTOR_HANDLE plan = nullptr;
  if (DftiCreateDescriptor(&plan, DFTI_SINGLE, DFTI_COMPLEX, 2, sides) != 0 ||
      DftiSetValue(plan, DFTI_PLACEMENT, DFTI_NOT_INPLACE) != 0 ||
      DftiCommitDescriptor(plan) != 0) {
    return 1;
  }
  print_fastest([&] { DftiComputeForward(plan, in.data(), out.data()); });
  DftiFreeDescriptor(&plan);
  return out[0].real() == kSide * kSide ? 0 : 1;
}
