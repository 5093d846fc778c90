#include <fftw3.h>

// A cosine transform in two dimensions, for which MKL has no plan.
int transform(double* x) {
  fftw_plan plan = fftw_plan_r2r_2d(2, 2, x, x, FFTW_REDFT10, FFTW_REDFT10, FFTW_ESTIMATE);
  if (plan) fftw_execute(plan);
  return plan != NULL;
}
