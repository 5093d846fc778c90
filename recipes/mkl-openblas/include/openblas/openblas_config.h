// OpenBLAS's own types and functions, on MKL.
#ifndef MXSTACK_OPENBLAS_CONFIG_H
#define MXSTACK_OPENBLAS_CONFIG_H

#define OPENBLAS_VERSION " MKL in place of OpenBLAS "
#define OPENBLAS_CONST const
#define OPENBLAS_SEQUENTIAL 0
#define OPENBLAS_THREAD 1
#define OPENBLAS_OPENMP 2

typedef int blasint;

#ifdef __cplusplus
extern "C" {
#endif

void openblas_set_num_threads(int threads);
void goto_set_num_threads(int threads);
int openblas_set_num_threads_local(int threads);
int openblas_get_num_threads(void);
int openblas_get_num_procs(void);
int openblas_get_parallel(void);
char* openblas_get_config(void);
char* openblas_get_corename(void);

#ifdef __cplusplus
}
#endif

#endif
