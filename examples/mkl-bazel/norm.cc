// The length of the vector (3, 4), with BLAS.
#include <mkl_cblas.h>

#include <cstdio>

int main() {
  const double x[] = {3, 4};
  std::printf("norm = %g\n", cblas_dnrm2(2, x, 1));
}
