#include <mkl_cblas.h>

double scaled_square(double factor, double x) {
  double product = 0;
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, 1, 1, 1, factor, &x, 1, &x, 1, 0, &product,
              1);
  return product;
}
