#include <mkl.h>

// The pivots of a matrix as digits, then the width of its integers, and last a guard behind them.
long pivots(void) {
  double matrix[] = {1, 2, 3, 4, 5, 6, 9, 8, 1};
  MKL_INT rows[8] = {0};
  LAPACKE_dgetrf(LAPACK_ROW_MAJOR, 3, 3, matrix, 3, rows);
  return (((rows[0] * 10L + rows[1]) * 10 + rows[2]) * 10 + (long)sizeof(MKL_INT)) * 10 + rows[4];
}
