#include "domains.h"

#include <mkl.h>
#include <stdio.h>
#ifndef WITHOUT_FFTW
#include <fftw3.h>
#endif

static int near_to(double value, double expected, double tolerance) {
  return value - expected <= tolerance && expected - value <= tolerance;
}

// Large enough for a threading layer to share it out.
static int blas(void) {
  enum { N = 256 };
  static double a[N * N];
  static double b[N * N];
  static double c[N * N];
  for (int i = 0; i < N * N; ++i) {
    const int row = i / N;
    a[i] = row;
    b[i] = i % N;
  }
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, N, N, N, 1, a, N, b, N, 0, c, N);
  int right = 1;
  for (int i = 0; i < N * N; ++i) {
    right &= c[i] == N * a[i] * b[i];
  }
  return right;
}

// The pivots come back as an array of MKL_INT, so a library of the other width gets them wrong.
static int lapack(void) {
  double a[] = {1, 2, 0, 0, 1, 4, 8, 0, 1};
  double b[] = {5, 14, 11};
  MKL_INT pivots[] = {-1, -1, -1, -1, -1, -1};
  return LAPACKE_dgesv(LAPACK_ROW_MAJOR, 3, 1, a, 3, pivots, b, 1) == 0 && pivots[0] == 3 &&
         pivots[2] == 3 && pivots[3] == -1 && near_to(b[0], 1, 1e-12) && near_to(b[1], 2, 1e-12) &&
         near_to(b[2], 3, 1e-12);
}

static int is_spectrum_of_1234(const double* x) {
  const double expected[] = {10, 0, -2, 2, -2, 0, -2, -2};
  int right = 1;
  for (int i = 0; i < 8; ++i) {
    right &= near_to(x[i], expected[i], 1e-12);
  }
  return right;
}

static int fft(void) {
  double x[] = {1, 0, 2, 0, 3, 0, 4, 0};
  DFTI_DESCRIPTOR_HANDLE plan = NULL;
  const int ran = DftiCreateDescriptor(&plan, DFTI_DOUBLE, DFTI_COMPLEX, 1, (MKL_LONG)4) == 0 &&
                  DftiCommitDescriptor(plan) == 0 && DftiComputeForward(plan, x) == 0;
  DftiFreeDescriptor(&plan);
  return ran && is_spectrum_of_1234(x);
}

#ifndef WITHOUT_FFTW
static int fftw(void) {
  fftw_complex x[] = {{1, 0}, {2, 0}, {3, 0}, {4, 0}};
  fftw_plan plan = fftw_plan_dft_1d(4, x, x, FFTW_FORWARD, FFTW_ESTIMATE);
  if (!plan) {
    return 0;
  }
  fftw_execute(plan);
  fftw_destroy_plan(plan);
  return is_spectrum_of_1234((const double*)x);
}
#endif

static int vml(void) {
  const double x[] = {0.5, 1};
  double y[2];
  vdErf(2, x, y);
  return near_to(y[0], 0.5204998778130465, 1e-14) && near_to(y[1], 0.8427007929497149, 1e-14);
}

static int vsl(void) {
  enum { N = 100000 };
  static double x[N];
  VSLStreamStatePtr stream = NULL;
  if (vslNewStream(&stream, VSL_BRNG_MT19937, 7) != VSL_STATUS_OK) {
    return 0;
  }
  const int status = vdRngUniform(VSL_RNG_METHOD_UNIFORM_STD, stream, N, x, 0, 1);
  vslDeleteStream(&stream);
  double sum = 0, squares = 0;
  for (int i = 0; i < N; ++i) {
    sum += x[i];
    squares += x[i] * x[i];
  }
  return status == VSL_STATUS_OK && near_to(sum / N, 1.0 / 2, 0.005) &&
         near_to(squares / N, 1.0 / 3, 0.005);
}

static int sparse(void) {
  MKL_INT rows[] = {0, 2, 3, 5};
  MKL_INT columns[] = {0, 2, 1, 0, 2};
  double values[] = {1, 2, 3, 4, 5};
  const double x[] = {1, 10, 100};
  double y[] = {0, 0, 0};
  const struct matrix_descr general = {SPARSE_MATRIX_TYPE_GENERAL, SPARSE_FILL_MODE_FULL,
                                       SPARSE_DIAG_NON_UNIT};
  sparse_matrix_t a = NULL;
  const int ran = mkl_sparse_d_create_csr(&a, SPARSE_INDEX_BASE_ZERO, 3, 3, rows, rows + 1, columns,
                                          values) == 0 &&
                  mkl_sparse_optimize(a) == 0 &&
                  mkl_sparse_d_mv(SPARSE_OPERATION_NON_TRANSPOSE, 1, a, general, x, 0, y) == 0;
  mkl_sparse_destroy(a);
  return ran && y[0] == 201 && y[1] == 30 && y[2] == 504;
}

int check_mkl_domains(void) {
  const struct {
    const char* name;
    int (*check)(void);
    int vector;
  } domains[] = {{"BLAS", blas, 0},  {"LAPACK", lapack, 0}, {"FFT", fft, 0},
#ifndef WITHOUT_FFTW
                 {"FFTW3", fftw, 0},
#endif
                 {"VML", vml, 1},    {"VSL", vsl, 1},       {"sparse", sparse, 0}};
#ifdef MXSTACK_MKL_VECTOR_ONLY
  const int whole = 0;
#else
  const int whole = 1;
#endif
  int wrong = 0;
  for (size_t i = 0; i < sizeof domains / sizeof *domains; ++i) {
    if (!whole && !domains[i].vector) continue;
    const int right = domains[i].check();
    printf("%s: %s\n", domains[i].name, right ? "right" : "WRONG");
    wrong += !right;
  }
  if (whole) {
    MKLVersion version;
    mkl_get_version(&version);
    printf("path: %s\n", version.Processor);
  }
  printf("threads: %d\n", mkl_get_max_threads());
  printf("interface: %s\n", sizeof(MKL_INT) == 8 ? "ilp64" : "lp64");
  puts(wrong ? "mkl test failed" : "mkl test passed");
  return wrong;
}
