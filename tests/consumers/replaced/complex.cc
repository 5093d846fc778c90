#define LAPACK_COMPLEX_CPP
#include <cblas.h>
#include <lapacke.h>

#include <complex>

int main() {
  std::complex<double> a(0, 2), b(-4, 2), dot;
  lapack_int pivot = 0;
  LAPACKE_zgesv(LAPACK_COL_MAJOR, 1, 1, &a, 1, &pivot, &b, 1);
  cblas_zdotc_sub(1, &b, 1, &b, 1, &dot);
  return b != std::complex<double>(1, 2) || dot != 5.0;
}
