#include <mkl_cblas.h>
#include <oneapi/dnnl/dnnl.h>

#include <cstdio>

int main() {
  const float a[] = {1, 2, 3};
  const float b[] = {4, 5, 6};
  const float by_mkl = cblas_sdot(3, a, 1, b, 1);
  float by_onednn = 0;
  dnnl_sgemm('N', 'N', 1, 1, 3, 1, a, 3, b, 1, 0, &by_onednn, 1);
  if (by_mkl != by_onednn) return 1;
  std::printf("MKL and oneDNN agree: %g\n", by_mkl);
}
