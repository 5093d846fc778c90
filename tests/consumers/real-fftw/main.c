#include <stdio.h>

int transform(double* x);
double ddot_(const int* n, const double* x, const int* incx, const double* y, const int* incy);

int main(void) {
  const int one = 1;
  double x[] = {1, 2, 3, 4};
  const int planned = transform(x);
  printf("planned %d, squared %g\n", planned, ddot_(&one, x, &one, x, &one));
  return 0;
}
