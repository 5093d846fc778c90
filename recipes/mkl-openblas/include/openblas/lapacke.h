#ifndef MXSTACK_LAPACKE_H
#define MXSTACK_LAPACKE_H

// Netlib's complex types, where MKL's header would take structures of its own.
#if defined(LAPACK_COMPLEX_CUSTOM) || defined(lapack_complex_double) || \
    defined(LAPACK_COMPLEX_STRUCTURE)
#elif defined(__cplusplus) && (defined(LAPACK_COMPLEX_CPP) || defined(_MSC_VER))
#include <complex>
#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#elif !defined(_MSC_VER)
#include <complex.h>
#define lapack_complex_float float _Complex
#define lapack_complex_double double _Complex
#endif

#include <mkl_lapacke.h>

#endif
