/* MKL's FFTW interface. For a transform that MKL lacks it makes a null plan, and executing that
 * does nothing, so the output is silently wrong. With this header the program stops, and says why.
 * It is valid C89, as FFTW's own header is. */
#ifndef MXSTACK_FFTW3_H
#define MXSTACK_FFTW3_H

#include <stdio.h>
#include <stdlib.h>

#include "../fftw/fftw3.h"

static __inline void mxstack_fftw_require(const void* plan) {
  if (!plan) {
    fputs(
        "MKL's FFTW interface: the plan is null. MKL lacks some of FFTW's transforms, such as r2r "
        "in several dimensions and all in long double. For those, link the real FFTW, with -o "
        "'mkl/*:fftw=False' and without -pr replace/fftw.\n",
        stderr);
    abort();
  }
}

/* clang-format off */
#define MXSTACK_FFTW_CHECK(name, parameters, arguments) \
  static __inline void mxstack_##name parameters {      \
    mxstack_fftw_require(plan);                         \
    name arguments;                                     \
  }
#define MXSTACK_FFTW_CHECK_ALL(X, R)                                                               \
  MXSTACK_FFTW_CHECK(X##_execute, (X##_plan plan), (plan))                                         \
  MXSTACK_FFTW_CHECK(X##_execute_dft, (X##_plan plan, X##_complex* a, X##_complex* b),             \
                     (plan, a, b))                                                                 \
  MXSTACK_FFTW_CHECK(X##_execute_dft_c2r, (X##_plan plan, X##_complex* a, R* b), (plan, a, b))     \
  MXSTACK_FFTW_CHECK(X##_execute_dft_r2c, (X##_plan plan, R* a, X##_complex* b), (plan, a, b))     \
  MXSTACK_FFTW_CHECK(X##_execute_r2r, (X##_plan plan, R* a, R* b), (plan, a, b))                   \
  MXSTACK_FFTW_CHECK(X##_execute_split_dft, (X##_plan plan, R* a, R* b, R* c, R* d),               \
                     (plan, a, b, c, d))                                                           \
  MXSTACK_FFTW_CHECK(X##_execute_split_dft_c2r, (X##_plan plan, R* a, R* b, R* c), (plan, a, b, c))\
  MXSTACK_FFTW_CHECK(X##_execute_split_dft_r2c, (X##_plan plan, R* a, R* b, R* c), (plan, a, b, c))
MXSTACK_FFTW_CHECK_ALL(fftw, double)
MXSTACK_FFTW_CHECK_ALL(fftwf, float)
MXSTACK_FFTW_CHECK_ALL(fftwl, long double)
/* clang-format on */

#define fftw_execute mxstack_fftw_execute
#define fftw_execute_dft mxstack_fftw_execute_dft
#define fftw_execute_dft_c2r mxstack_fftw_execute_dft_c2r
#define fftw_execute_dft_r2c mxstack_fftw_execute_dft_r2c
#define fftw_execute_r2r mxstack_fftw_execute_r2r
#define fftw_execute_split_dft mxstack_fftw_execute_split_dft
#define fftw_execute_split_dft_c2r mxstack_fftw_execute_split_dft_c2r
#define fftw_execute_split_dft_r2c mxstack_fftw_execute_split_dft_r2c
#define fftwf_execute mxstack_fftwf_execute
#define fftwf_execute_dft mxstack_fftwf_execute_dft
#define fftwf_execute_dft_c2r mxstack_fftwf_execute_dft_c2r
#define fftwf_execute_dft_r2c mxstack_fftwf_execute_dft_r2c
#define fftwf_execute_r2r mxstack_fftwf_execute_r2r
#define fftwf_execute_split_dft mxstack_fftwf_execute_split_dft
#define fftwf_execute_split_dft_c2r mxstack_fftwf_execute_split_dft_c2r
#define fftwf_execute_split_dft_r2c mxstack_fftwf_execute_split_dft_r2c
#define fftwl_execute mxstack_fftwl_execute
#define fftwl_execute_dft mxstack_fftwl_execute_dft
#define fftwl_execute_dft_c2r mxstack_fftwl_execute_dft_c2r
#define fftwl_execute_dft_r2c mxstack_fftwl_execute_dft_r2c
#define fftwl_execute_r2r mxstack_fftwl_execute_r2r
#define fftwl_execute_split_dft mxstack_fftwl_execute_split_dft
#define fftwl_execute_split_dft_c2r mxstack_fftwl_execute_split_dft_c2r
#define fftwl_execute_split_dft_r2c mxstack_fftwl_execute_split_dft_r2c

#endif
