#include "c_api.h"

#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace mxnet::core::extension {

void* address_in_mxnet(const char* name) {
  void* const mxnet = dlopen("libmxnet.so", RTLD_LAZY | RTLD_NOLOAD);
  void* const symbol = dlsym(mxnet != nullptr ? mxnet : RTLD_DEFAULT, name);
  if (symbol == nullptr) {
    throw std::runtime_error(std::string("cannot find ") + name + " in this process");
  }
  return symbol;
}

void require_success(int status) {
  if (status != 0) throw std::runtime_error(MXNET_CORE_C_API(MXGetLastError)());
}

}  // namespace mxnet::core::extension
