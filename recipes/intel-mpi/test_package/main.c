#include <mpi.h>
#include <stdio.h>

int main(int argc, char** argv) {
  char library[MPI_MAX_LIBRARY_VERSION_STRING];
  int rank = 0, length = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Get_library_version(library, &length);
  int mask = 1 << rank;
  MPI_Allreduce(MPI_IN_PLACE, &mask, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) printf("ranks seen: %d of mask 3, on %s\n", mask, library);
  MPI_Finalize();
  return mask != 3;
}
