// From 2026 on, MKL's SYCL library for vector maths dlopens libmkl_rt, which would then load the
// default layers. This selects the package's layers, without linking libmkl_rt.
#include "system.h"

typedef int (*Select)(int layer);

__attribute__((constructor(101))) static void select_layers_for_sycl(void) {
  void* const single = dlopen(SINGLE_LIBRARY, RTLD_LAZY | RTLD_NODELETE);
  if (!single) return;
  ((Select)dlsym(single, "MKL_Set_Interface_Layer"))(INTERFACE_LAYER);
  ((Select)dlsym(single, "MKL_Set_Threading_Layer"))(THREADING_LAYER);
}
