#include "mode.h"

#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace mxnet::core::extension {
namespace {

using Query = int (*)(bool*);

// Python loads libmxnet with RTLD_LOCAL, so its C API cannot simply be linked to.
Query find(const char* name) {
  void* const mxnet = dlopen("libmxnet.so", RTLD_LAZY | RTLD_NOLOAD);
  void* const symbol = dlsym(mxnet != nullptr ? mxnet : RTLD_DEFAULT, name);
  if (symbol == nullptr) {
    throw std::runtime_error(std::string("cannot find ") + name +
                             " in this process; set the attribute training");
  }
  return reinterpret_cast<Query>(symbol);
}

bool ask(Query query) {
  bool answer = false;
  if (query(&answer) != 0) throw std::runtime_error("cannot read MXNet's autograd state");
  return answer;
}

}  // namespace

Mode::Mode(Attributes& attributes) {
  if (const auto given = attributes.boolean("training")) {
    training_ = *given;
    return;
  }
  static const Query is_training = find("MXAutogradIsTraining");
  static const Query is_recording = find("MXAutogradIsRecording");
  training_ = ask(is_training);
  recording_ = ask(is_recording);
  known_ = training_ || recording_;
}

void Mode::require_known() const {
  if (known_) return;
  throw std::invalid_argument(
      "an extension cannot see an executor's is_train; set training=True or training=False");
}

}  // namespace mxnet::core::extension
