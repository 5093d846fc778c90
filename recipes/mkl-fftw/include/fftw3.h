// MKL's FFTW interface. For a transform that MKL lacks it makes a null plan, and executes that as
// nothing, where the real FFTW would crash. Here the program stops, and says why.
#ifndef MXSTACK_FFTW3_H
#define MXSTACK_FFTW3_H

#include <fftw/fftw3.h>
#include <stdio.h>
#include <stdlib.h>

static inline void mxstack_fftw_require(const void* plan) {
  if (!plan) {
    fputs(
        "mkl-fftw: the plan is null. MKL lacks some of FFTW's transforms, such as r2r in several "
        "dimensions. Drop -pr replace/fftw for those.\n",
        stderr);
    abort();
  }
}

static inline fftw_plan mxstack_fftw_plan(fftw_plan plan) {
  mxstack_fftw_require(plan);
  return plan;
}
#define fftw_execute(plan) fftw_execute(mxstack_fftw_plan(plan))
#define fftw_execute_dft(plan, ...) fftw_execute_dft(mxstack_fftw_plan(plan), __VA_ARGS__)
#define fftw_execute_dft_c2r(plan, ...) fftw_execute_dft_c2r(mxstack_fftw_plan(plan), __VA_ARGS__)
#define fftw_execute_dft_r2c(plan, ...) fftw_execute_dft_r2c(mxstack_fftw_plan(plan), __VA_ARGS__)
#define fftw_execute_r2r(plan, ...) fftw_execute_r2r(mxstack_fftw_plan(plan), __VA_ARGS__)
#define fftw_execute_split_dft(plan, ...) \
  fftw_execute_split_dft(mxstack_fftw_plan(plan), __VA_ARGS__)
#define fftw_execute_split_dft_c2r(plan, ...) \
  fftw_execute_split_dft_c2r(mxstack_fftw_plan(plan), __VA_ARGS__)
#define fftw_execute_split_dft_r2c(plan, ...) \
  fftw_execute_split_dft_r2c(mxstack_fftw_plan(plan), __VA_ARGS__)

static inline fftwf_plan mxstack_fftwf_plan(fftwf_plan plan) {
  mxstack_fftw_require(plan);
  return plan;
}
#define fftwf_execute(plan) fftwf_execute(mxstack_fftwf_plan(plan))
#define fftwf_execute_dft(plan, ...) fftwf_execute_dft(mxstack_fftwf_plan(plan), __VA_ARGS__)
#define fftwf_execute_dft_c2r(plan, ...) \
  fftwf_execute_dft_c2r(mxstack_fftwf_plan(plan), __VA_ARGS__)
#define fftwf_execute_dft_r2c(plan, ...) \
  fftwf_execute_dft_r2c(mxstack_fftwf_plan(plan), __VA_ARGS__)
#define fftwf_execute_r2r(plan, ...) fftwf_execute_r2r(mxstack_fftwf_plan(plan), __VA_ARGS__)
#define fftwf_execute_split_dft(plan, ...) \
  fftwf_execute_split_dft(mxstack_fftwf_plan(plan), __VA_ARGS__)
#define fftwf_execute_split_dft_c2r(plan, ...) \
  fftwf_execute_split_dft_c2r(mxstack_fftwf_plan(plan), __VA_ARGS__)
#define fftwf_execute_split_dft_r2c(plan, ...) \
  fftwf_execute_split_dft_r2c(mxstack_fftwf_plan(plan), __VA_ARGS__)

#endif
