// An interface layer without its FFTW functions. Intel's file may not be modified, so this library
// replaces it at link time, loads it with RTLD_LOCAL, and has a trampoline for each other function.
#include "system.h"

struct slot {
  void* function;
  const char* name;
};

// clang-format off
#define FORWARD(name) __asm__(                                                           \
  ".pushsection .rodata\n1: .asciz \"" #name "\"\n.popsection\n"                         \
  ".pushsection mkl_slots, \"aw\"\n.balign 8\n2: .quad 0, 1b\n.popsection\n"             \
  ".pushsection .text\n.globl " #name "\n.type " #name ", @function\n"                   \
  #name ": jmp *2b(%rip)\n.popsection\n");
// clang-format on
#ifdef FUNCTIONS
#include FUNCTIONS
#endif

extern __attribute__((visibility("hidden"))) struct slot first[] __asm__("__start_mkl_slots");
extern __attribute__((visibility("hidden"))) struct slot last[] __asm__("__stop_mkl_slots");

__attribute__((constructor)) static void open_the_layer(void) {
  // The interface layer expects the core and threading libraries in the global scope.
  const int beneath =
      dlopen(CORE, RTLD_LAZY | RTLD_GLOBAL) && dlopen(THREAD, RTLD_LAZY | RTLD_GLOBAL);
  void* layer = beneath ? dlopen(LAYER, RTLD_LAZY) : 0;
  if (!layer) {
    STOP("cannot load " LAYER ", " THREAD " and " CORE ". Ship them with mkl_install_runtime().");
  }
  for (struct slot* slot = first; slot != last; ++slot) {
    slot->function = dlsym(layer, slot->name);
  }
}
