// Written as for FFTW.
#include <fftw3.h>
#include <stdio.h>

int main(void) {
  double x[] = {1, 2, 3, 4};
  fftw_complex y[3];
  fftwf_complex z[] = {{1, 0}, {2, 0}, {3, 0}, {4, 0}};
  fftw_plan real = fftw_plan_dft_r2c_1d(4, x, y, FFTW_ESTIMATE);
  fftwf_plan single = fftwf_plan_dft_1d(4, z, z, FFTW_FORWARD, FFTW_ESTIMATE);
  fftw_execute(real);
  fftwf_execute_dft(single, z, z);
  fftw_destroy_plan(real);
  fftwf_destroy_plan(single);
  const int right =
      y[0][0] == 10 && y[1][0] == -2 && y[1][1] == 2 && z[0][0] == 10 && z[3][1] == -2;
  printf("fftw test %s\n", right ? "passed" : "failed");
  return !right;
}
