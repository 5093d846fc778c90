// OpenMP 2.0 without its locks. Like Microsoft's header, it names the runtime to the linker.
#pragma once

#ifdef _DEBUG
#pragma comment(lib, "vcompd")
#else
#pragma comment(lib, "vcomp")
#endif

#ifdef __cplusplus
extern "C" {
#endif

int omp_get_dynamic(void);
int omp_get_max_threads(void);
int omp_get_nested(void);
int omp_get_num_procs(void);
int omp_get_num_threads(void);
int omp_get_thread_num(void);
double omp_get_wtime(void);
int omp_in_parallel(void);
void omp_set_dynamic(int dynamic);
void omp_set_nested(int nested);
void omp_set_num_threads(int threads);

#ifdef __cplusplus
}
#endif
