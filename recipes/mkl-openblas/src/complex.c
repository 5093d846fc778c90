// OpenBLAS returns complex numbers by value, as gfortran does. MKL's functions of these names take
// a pointer first. A structure of two numbers is returned as a complex number is.
#include <mkl_cblas.h>
#include <mkl_types.h>

// On Windows the 32-bit functions would bring MKL's own definitions of these names with them.
#ifdef _WIN32
#include <mkl_cblas_64.h>
#define CBLAS(name) cblas_##name##_sub_64
#else
#define CBLAS(name) cblas_##name##_sub
#endif

#define DOT(type, name)                                                                        \
  type name##_(const int* n, const type* x, const int* incx, const type* y, const int* incy) { \
    type result = {0, 0};                                                                      \
    CBLAS(name)(*n, x, *incx, y, *incy, &result);                                              \
    return result;                                                                             \
  }

DOT(MKL_Complex8, cdotc)
DOT(MKL_Complex8, cdotu)
DOT(MKL_Complex16, zdotc)
DOT(MKL_Complex16, zdotu)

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
