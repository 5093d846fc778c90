#include <mkl_service.h>
#ifndef _WIN32
#include <unistd.h>
#else
unsigned long GetActiveProcessorCount(unsigned short group);
#endif

#include "../include/openblas/openblas_config.h"

void openblas_set_num_threads(int threads) { mkl_set_num_threads(threads); }

void goto_set_num_threads(int threads) { mkl_set_num_threads(threads); }

int openblas_set_num_threads_local(int threads) {
  const int before = mkl_get_max_threads();
  mkl_set_num_threads_local(threads);
  return before;
}

int openblas_get_num_threads(void) { return mkl_get_max_threads(); }

int openblas_get_num_procs(void) {
#ifdef _WIN32
  return (int)GetActiveProcessorCount(0xffff);
#else
  return (int)sysconf(_SC_NPROCESSORS_ONLN);
#endif
}

int openblas_get_parallel(void) {
#ifdef THREADING_SEQUENTIAL
  return OPENBLAS_SEQUENTIAL;
#elif defined(THREADING_TBB)
  return OPENBLAS_THREAD;
#else
  return OPENBLAS_OPENMP;
#endif
}

char* openblas_get_config(void) { return OPENBLAS_VERSION; }

char* openblas_get_corename(void) {
  MKLVersion version;
  mkl_get_version(&version);
  return version.Processor;
}
