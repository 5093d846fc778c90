// OpenBLAS returns complex numbers by value, as gfortran does. MKL's functions of these names take
// a pointer first. A structure of two numbers is returned as a complex number is.
#include <mkl_cblas.h>
#include <mkl_types.h>

#ifdef _WIN32
// On Windows, calling MKL's CBLAS would link in MKL's own definitions of these functions.
#define SUM(type, name, sign)                                  \
  for (long long i = 0; i < *n; ++i) {                         \
    const type a = x[(*incx < 0 ? i + 1 - *n : i) * *incx];    \
    const type b = y[(*incy < 0 ? i + 1 - *n : i) * *incy];    \
    result.real += a.real * b.real - (sign) * a.imag * b.imag; \
    result.imag += a.real * b.imag + (sign) * a.imag * b.real; \
  }
#else
#define SUM(type, name, sign) cblas_##name##_sub(*n, x, *incx, y, *incy, &result);
#endif

#define DOT(type, name, sign)                                                                  \
  type name##_(const int* n, const type* x, const int* incx, const type* y, const int* incy) { \
    type result = {0, 0};                                                                      \
    SUM(type, name, sign)                                                                      \
    return result;                                                                             \
  }

DOT(MKL_Complex8, cdotc, -1)
DOT(MKL_Complex8, cdotu, 1)
DOT(MKL_Complex16, zdotc, -1)
DOT(MKL_Complex16, zdotu, 1)

void sladiv_(const float* a, const float* b, const float* c, const float* d, float* p, float* q);
void dladiv_(const double* a, const double* b, const double* c, const double* d, double* p,
             double* q);

MKL_Complex8 cladiv_(const MKL_Complex8* x, const MKL_Complex8* y) {
  MKL_Complex8 result;
  sladiv_(&x->real, &x->imag, &y->real, &y->imag, &result.real, &result.imag);
  return result;
}

MKL_Complex16 zladiv_(const MKL_Complex16* x, const MKL_Complex16* y) {
  MKL_Complex16 result;
  dladiv_(&x->real, &x->imag, &y->real, &y->imag, &result.real, &result.imag);
  return result;
}
