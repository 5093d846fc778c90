// MKL's shared libraries have no DT_NEEDED entries for one another, so under --as-needed a linker
// drops those that the consumer does not call itself. This object references one symbol of each,
// and checks at load time that the process has no conflicting MKL.
#include "system.h"

void MKL_Get_Version(void);
void mkl_serv_get_max_threads(void);
void mkl_serv_cpu_detect(void);
void zdotc_(void);
void pddot_(void);
void mkl_cdft_DftiCommitDescriptorDM(void);
void MKLMPI_Get_wrappers(void);

static inline void keep_all_beneath_the_interface(void) {
  KEEP(mkl_serv_get_max_threads);
  KEEP(mkl_serv_cpu_detect);
  keep_the_runtime();
}

__attribute__((constructor)) static void GLUE(void) {
#ifdef LAYERS
  KEEP(MKL_Get_Version);
  keep_all_beneath_the_interface();
  // An interface layer in the global scope, such as libmkl_rt loads, would interpose our calls.
  const int* is_ilp64 = dlsym(0, "mkl_dfti_is_ilp64");
  if (is_ilp64 && *is_ilp64 != INTERFACE_LAYER) {
    STOP("this code needs " NAME(INTERFACE_LAYER) " integers, but another library in this process "
         "has loaded MKL with the other width. " SAME_WIDTH);
  }
#elif defined(BENEATH)
  keep_all_beneath_the_interface();
#elif defined(NOT_AS_ASKED)
  STOP(
      "CMake's own FindBLAS did not find the layers that this project asked for. Check "
      "-o 'mkl/*:interface=...', or put MKL's lib/cmake on CMAKE_MODULE_PATH for the reason.");
#elif defined(GFORTRAN)
  KEEP(zdotc_);
  // A symbol resolves to the first library that defines it, for the whole process.
  struct place found = {0};
  if (dladdr(dlsym(0, "zdotc_"), &found) && strstr(found.file, "/libmkl_intel_")) {
    STOP(
        "this code needs gfortran's layer, but the program linked Intel's first, so ?dotc, "
        "?dotu and ?ladiv would fail. Link the program with -lmkl_gf, or set MKL_INTERFACE_FULL.");
  }
#elif defined(CLUSTER)
  KEEP(pddot_);
  KEEP(mkl_cdft_DftiCommitDescriptorDM);
  KEEP(MKLMPI_Get_wrappers);
#else
  // Static MKL registers thread-exit destructors, so this library must stay loaded after dlclose.
  struct place here = {0};
  if (dladdr((const void*)GLUE, &here)) dlopen(here.file, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
#endif
}
