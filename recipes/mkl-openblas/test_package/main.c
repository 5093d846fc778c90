// Written as for OpenBLAS.
#include <cblas.h>
#include <lapacke.h>
#include <stdio.h>

struct pair {
  double real, imaginary;
};
struct pair zdotc_(const blasint* n, const struct pair* x, const blasint* incx,
                   const struct pair* y, const blasint* incy);

int main(void) {
  openblas_set_num_threads(1);
  const enum CBLAS_ORDER order = CblasRowMajor;
  const enum CBLAS_TRANSPOSE plain = CblasNoTrans;
  const blasint one = 1, two = 2;
  double a[] = {1, 2, 4, 4}, x[] = {3, 4}, b[] = {0, 0};
  lapack_int pivots[2];
  cblas_dgemv(order, plain, 2, 2, 1, a, 2, x, 1, 0, b, 1);
  int right = b[0] == 11 && b[1] == 28;
  right &= LAPACKE_dgesv(LAPACK_ROW_MAJOR, 2, 1, a, 2, pivots, b, 1) == 0;
  right &= b[0] == 3 && b[1] == 4;
  const struct pair z[] = {{1, 2}, {3, 4}};
  const struct pair dot = zdotc_(&two, z, &one, z, &one);
  right &= dot.real == 30 && dot.imaginary == 0 && openblas_get_num_threads() == 1;
  const blasint back = -1;
  right &= zdotc_(&two, z, &back, z, &one).real == 22;
  printf("%s\nopenblas test %s\n", openblas_get_config(), right ? "passed" : "failed");
  return !right;
}
