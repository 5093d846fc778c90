#include "python_hooks.h"

#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace mxnet::core::extension {
namespace {

constexpr const char* kPackage = "mxnet_core_hooks";
constexpr int kFileInput = 257;  // Py_file_input

// The extension also loads where there is no Python, so it does not link to one.
template <typename Function>
Function* find(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

bool is_imported(const char* name) {
  void* const modules = find<void*()>("PyImport_GetModuleDict")();
  return find<void*(void*, const char*)>("PyDict_GetItemString")(modules, name) != nullptr;
}

bool import(const PythonModule& module) {
  const std::string own = module.name;
  const std::string name = own == "__init__" ? kPackage : kPackage + ("." + own);
  const std::string file = "<" + name + ">";
  void* const code = find<void*(const char*, const char*, int)>("Py_CompileString")(
      module.source, file.c_str(), kFileInput);
  if (code == nullptr) return false;
  void* const made = find<void*(const char*, void*)>("PyImport_ExecCodeModule")(name.c_str(), code);
  for (void* object : {code, made}) find<void(void*)>("Py_DecRef")(object);
  return made != nullptr;
}

}  // namespace

void install_python_hooks() {
  const auto initialized = find<int()>("Py_IsInitialized");
  if (initialized == nullptr || initialized() == 0) return;
  // ctypes has released the GIL for the call that loads this library.
  const int state = find<int()>("PyGILState_Ensure")();
  bool imported = true;
  if (is_imported("mxnet") && !is_imported(kPackage)) {
    for (const PythonModule& module : python_modules()) imported = imported && import(module);
  }
  if (!imported) find<void()>("PyErr_Print")();
  find<void(int)>("PyGILState_Release")(state);
  if (!imported) throw std::runtime_error("cannot hook into MXNet; Python's error is above");
}

}  // namespace mxnet::core::extension
