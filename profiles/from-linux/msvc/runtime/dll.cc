// The entry point of a DLL.
#include "module.h"

#pragma comment(linker, "/alternatename:DllMain=default_dll_main")

extern "C" {

int DllMain(void* module, Reason reason, void* reserved);
int default_dll_main(void*, Reason, void*) { return 1; }

int _DllMainCRTStartup(void* module, Reason reason, void* reserved) {
  if (reason == kProcessAttach) construct_module();
  const int succeeded = DllMain(module, reason, reserved);
  if (reason == kProcessDetach) destroy_module();
  return succeeded;
}

}  // extern "C"
