// Solves 2x + y = 5 and x + 3y = 10 with LAPACK.
#include <mkl_lapacke.h>

#include <cstdio>

int main() {
  double a[] = {2, 1, 1, 3};
  double b[] = {5, 10};
  lapack_int pivots[2];
  if (LAPACKE_dgesv(LAPACK_ROW_MAJOR, 2, 1, a, 2, pivots, b, 1) != 0) return 1;
  std::printf("x = %g, y = %g\n", b[0], b[1]);
}
