#include "python_guard.h"

#include <dlfcn.h>

#include <stdexcept>

namespace mxnet::core::extension {
namespace {

// Through exec, which leaves no name behind in __main__.
constexpr const char* kScript = R"(exec('''
import functools, sys

def wrap(mx):
    stock = mx.sym.Symbol.optimize_for

    @functools.wraps(stock)
    def optimize_for(self, backend, args=None, aux=None, *more, **options):
        for arrays in (args, aux):
            if backend == "core" and isinstance(arrays, dict):
                for array in arrays.values():
                    if isinstance(array, mx.nd.NDArray):
                        array.wait_to_read()
        return stock(self, backend, args, aux, *more, **options)

    mx.sym.Symbol.optimize_for = optimize_for

if "mxnet" in sys.modules:
    wrap(sys.modules["mxnet"])
''', {}))";

template <typename Function>
Function* find(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

}  // namespace

void make_optimize_for_wait() {
  const auto initialized = find<int()>("Py_IsInitialized");
  if (initialized == nullptr || initialized() == 0) return;
  // ctypes has given up the interpreter's lock for the call that loads us.
  const int state = find<int()>("PyGILState_Ensure")();
  const int status = find<int(const char*, void*)>("PyRun_SimpleStringFlags")(kScript, nullptr);
  find<void(int)>("PyGILState_Release")(state);
  if (status != 0) throw std::runtime_error("cannot wrap optimize_for; Python's error is above");
}

}  // namespace mxnet::core::extension
