// The single dynamic library picks its layers at the first call, from the environment unless it was
// told. This tells it, before the consumer's own constructors run. The choice holds for the whole
// process, so another library may have made it already.
//
// Without INTERFACE_LAYER this is for `-lmkl_rt`, whose user picks the interface as on Intel's own.
#include "system.h"

// Each returns the layer that is in force.
int MKL_Set_Interface_Layer(int layer);
int MKL_Set_Threading_Layer(int layer);
void ilaver_(long long* major, long long* minor, long long* patch);

#define EARLIER "another library in this process has set libmkl_rt to "

#ifdef GFORTRAN
__attribute__((weak, visibility("hidden"))) const int mkl_glue_has_gfortran = 1;
#elif !defined(_WIN32)
// Not hidden: in a PIE, gold gives a missing hidden symbol an address that is not null.
extern __attribute__((weak)) const int mkl_glue_has_gfortran;
#endif

#ifdef INTERFACE_LAYER
static void select_interface(void) {
#ifdef GFORTRAN
  const int found = MKL_Set_Interface_Layer(INTERFACE_LAYER + GNU_CALLS);
#else
  const int found = MKL_Set_Interface_Layer(INTERFACE_LAYER);
#endif
  if ((found & ILP64) != INTERFACE_LAYER) {
    STOP("this code needs " NAME(INTERFACE_LAYER) " integers, but " EARLIER
                                                  "the other width. " SAME_WIDTH);
  }
#ifdef GFORTRAN
  if (!(found & GNU_CALLS)) {
    STOP("this code needs gfortran's calling convention, but " EARLIER
         "Intel's. Build with -o 'mkl/*:sdl=False'.");
  }
#else
  if (found & GNU_CALLS) {
    SAY("warning: " EARLIER
        "gfortran's calling convention. From this code, ?dotc, ?dotu and "
        "?ladiv are safe only through CBLAS.");
  }
#endif
}
#endif

#ifdef _MSC_VER
static void select_layers(void) {
#elif defined(_WIN32)
__attribute__((constructor(101))) void GLUE(void) {
#else
__attribute__((constructor(101))) static void GLUE(void) {
#ifdef INTERFACE_LAYER
  keep_the_runtime();
#endif
#ifndef GFORTRAN
  if (&mkl_glue_has_gfortran) return;
#endif
#endif
#ifdef INTERFACE_LAYER
  select_interface();
#endif
  if (MKL_Set_Threading_Layer(THREADING_LAYER) != THREADING_LAYER) {
    SAY("warning: this code was built for the threading layer " NAME(
        THREADING_LAYER) ", but " EARLIER "a different one, which stays in force.");
  }
#if defined(GFORTRAN) && defined(MISALIGNS)
  // Before 2025.1, gfortran's layer misaligns the stack in zladiv. That crashes the lookup which
  // the single library makes in the first call to LAPACK, so make that call here.
  long long unused = 0;
  ilaver_(&unused, &unused, &unused);
#endif
}

#ifdef _MSC_VER
// The C runtime calls the .CRT$XC sections in name order, and compilers put user code in XCU.
#pragma section(".CRT$XCT", read)
__declspec(allocate(".CRT$XCT")) void (*const GLUE)(void) = select_layers;
#endif
