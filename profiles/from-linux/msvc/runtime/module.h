// The life of a module, which is a program or a DLL.
#pragma once

// Why the loader calls a module.
enum Reason : unsigned long { kProcessDetach, kProcessAttach, kThreadAttach, kThreadDetach };

using Function = void (*)();

void construct_module();
void destroy_module();
