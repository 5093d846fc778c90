// Each of MKL's cluster libraries, with the data shared out between two ranks.
#include <mkl.h>
#include <mkl_blacs.h>
#include <mkl_cdft.h>
#include <mkl_cluster_sparse_solver.h>
#include <mkl_pblas.h>
#include <mkl_scalapack.h>
#include <mpi.h>
#include <stdio.h>

static int near_to(double value, double expected) {
  return value - expected <= 1e-10 && expected - value <= 1e-10;
}

// Solves [1 2; 4 4] x = [11 28] with one row on each rank, then takes x . x.
static int scalapack(int rank) {
  const MKL_INT system = -1, zero = 0, one = 1, two = 2;
  MKL_INT grid = 0, info = 0, matrix[9], vector[9], pivots[4];
  blacs_get(&system, &zero, &grid);
  blacs_gridinit(&grid, "R", &two, &one);
  descinit(matrix, &two, &two, &one, &one, &zero, &zero, &grid, &one, &info);
  descinit(vector, &two, &one, &one, &one, &zero, &zero, &grid, &one, &info);
  double a[] = {rank ? 4 : 1, rank ? 4 : 2};
  double x = rank ? 28 : 11;
  double norm = 0;
  pdgesv(&two, &one, a, &one, &one, matrix, pivots, &x, &one, &one, vector, &info);
  pddot(&two, &norm, &x, &one, &one, vector, &one, &x, &one, &one, vector, &one);
  blacs_gridexit(&grid);
  return info == 0 && near_to(x, 3 + rank) && near_to(norm, 25);
}

// An impulse at (1, 0) of a 4 x 4 array gives (-i)^row. Each rank has two rows.
static int fft(int rank) {
  MKL_LONG lengths[] = {4, 4}, size = 0;
  DFTI_DESCRIPTOR_DM_HANDLE plan = NULL;
  MKL_Complex16 x[16] = {{0, 0}};
  x[4].real = rank == 0;
  const int ran =
      DftiCreateDescriptorDM(MPI_COMM_WORLD, &plan, DFTI_DOUBLE, DFTI_COMPLEX, 2, lengths) == 0 &&
      DftiGetValueDM(plan, CDFT_LOCAL_SIZE, &size) == 0 && size <= 16 &&
      DftiCommitDescriptorDM(plan) == 0 && DftiComputeForwardDM(plan, x) == 0;
  DftiFreeDescriptorDM(&plan);
  const int sign = rank ? -1 : 1;
  return ran && near_to(x[3].real, sign) && near_to(x[7].imag, -sign);
}

static int sparse_solver(int rank) {
  void* state[64] = {NULL};
  const MKL_INT one = 1, quiet = 0, unsymmetric = 11, n = 3, solve = 13, release = -1;
  const MKL_INT rows[] = {1, 3, 4, 6};
  const MKL_INT columns[] = {1, 3, 2, 1, 3};
  const double values[] = {1, 2, 3, 4, 5};
  double b[] = {201, 30, 504}, x[] = {0, 0, 0};
  MKL_INT settings[64] = {0}, order[3], error = 0, later = 0;
  const int world = (int)MPI_Comm_c2f(MPI_COMM_WORLD);
  cluster_sparse_solver((void*)state, &one, &one, &unsymmetric, &solve, &n, values, rows, columns,
                        order, &one, settings, &quiet, b, x, &world, &error);
  cluster_sparse_solver((void*)state, &one, &one, &unsymmetric, &release, &n, values, rows, columns,
                        order, &one, settings, &quiet, b, x, &world, &later);
  return !error && !later &&
         (rank || (near_to(x[0], 1) && near_to(x[1], 10) && near_to(x[2], 100)));
}

int main(int argc, char** argv) {
  int rank = 0, ranks = 0, threads = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threads);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (ranks != 2) {
    printf("cluster test failed: it needs 2 ranks, and has %d\n", ranks);
    return 1;
  }
  const char* names[] = {"ScaLAPACK", "cluster FFT", "cluster sparse solver"};
  int (*const checks[])(int) = {scalapack, fft, sparse_solver};
  int wrong = 0;
  for (int i = 0; i < 3; ++i) {
    int right = checks[i](rank);
    MPI_Allreduce(MPI_IN_PLACE, &right, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (rank == 0) printf("%s: %s\n", names[i], right ? "right" : "WRONG");
    wrong += !right;
  }
  MPI_Finalize();
  if (rank == 0) puts(wrong ? "cluster test failed" : "cluster test passed");
  return wrong;
}
