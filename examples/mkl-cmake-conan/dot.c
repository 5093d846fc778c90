// The dot product of two vectors, with BLAS.
#include <mkl_cblas.h>
#include <stdio.h>

int main(void) {
  const double x[] = {1, 2, 3}, y[] = {4, 5, 6};
  printf("dot = %g\n", cblas_ddot(3, x, 1, y, 1));
  return 0;
}
