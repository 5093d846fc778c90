#include <fftw3.h>

int main(void) {
  double x[] = {1, 2, 3, 4};
  fftw_execute(fftw_plan_r2r_2d(2, 2, x, x, FFTW_REDFT10, FFTW_REDFT10, FFTW_ESTIMATE));
  return 0;
}
