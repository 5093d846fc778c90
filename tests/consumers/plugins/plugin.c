#include <mkl.h>

// Zero if a product that is large enough for threads, and a factorisation's pivots, are right.
int work(void) {
  enum { N = 300 };
  static double ones[N * N];
  static double product[N * N];
  for (int i = 0; i < N * N; ++i) ones[i] = 1;
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, N, N, N, 1, ones, N, ones, N, 0, product,
              N);
  double a[] = {1, 4, 2, 4};
  MKL_INT pivots[] = {-1, -1, -1};
  LAPACKE_dgetrf(LAPACK_COL_MAJOR, 2, 2, a, 2, pivots);
  return product[N * N - 1] != N || pivots[0] != 2 || pivots[1] != 2 || pivots[2] != -1;
}
