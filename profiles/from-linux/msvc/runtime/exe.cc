// The entry point of a program.
#include "module.h"

extern "C" {

int _configure_narrow_argv(int mode);
int* __p___argc();
char*** __p___argv();
int _crt_atexit(Function function);
void exit(int status);
// C++ lets nobody call main by that name.
int run_main(int argc, char** argv) __asm__("main");

void mainCRTStartup() {
  const int without_wildcards = 1;
  _configure_narrow_argv(without_wildcards);
  _crt_atexit(destroy_module);
  construct_module();
  exit(run_main(*__p___argc(), *__p___argv()));
}

}  // extern "C"
