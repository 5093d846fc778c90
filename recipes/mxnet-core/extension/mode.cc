#include "mode.h"

#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace mxnet::core::extension {
namespace {

using Query = int (*)(bool*);

// Python loads libmxnet with RTLD_LOCAL, so its C API cannot simply be linked to.
Query query_named(const char* name) {
  void* const mxnet = dlopen("libmxnet.so", RTLD_LAZY | RTLD_NOLOAD);
  void* const symbol = dlsym(mxnet != nullptr ? mxnet : RTLD_DEFAULT, name);
  if (symbol == nullptr) {
    throw std::runtime_error(std::string("cannot find ") + name + " in this process");
  }
  return reinterpret_cast<Query>(symbol);
}

bool ask(Query query) {
  bool answer = false;
  if (query(&answer) != 0) throw std::runtime_error("cannot read MXNet's autograd state");
  return answer;
}

}  // namespace

bool is_recording() {
  static const Query query = query_named("MXAutogradIsRecording");
  return ask(query);
}

bool is_training() {
  static const Query query = query_named("MXAutogradIsTraining");
  return ask(query);
}

}  // namespace mxnet::core::extension
