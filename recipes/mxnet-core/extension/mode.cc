#include "mode.h"

#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace mxnet::core::extension {
namespace {

constexpr const char* kSignalValue = "__core_signal__";

using Query = int (*)(bool*);

// Python loads libmxnet with RTLD_LOCAL, so its C API cannot simply be linked to.
Query find(const char* name) {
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

RawAttributes signalled(bool training) { return {{kSignalValue, training ? "True" : "False"}}; }

bool is_recording() {
  static const Query query = find("MXAutogradIsRecording");
  return ask(query);
}

Mode::Mode(Attributes& attributes) {
  const auto given = attributes.boolean("training");
  const auto pinned = attributes.boolean(kPinned);
  if (given || pinned) {
    training_ = given ? *given : pinned.value_or(false);
    source_ = kAttribute;
  } else if (const auto signal = attributes.boolean(kSignalValue)) {
    training_ = *signal;
    source_ = kSignal;
  } else {
    static const Query is_training = find("MXAutogradIsTraining");
    training_ = ask(is_training);
    if (training_ || is_recording()) source_ = kScope;
  }
}

void Mode::require_known() const {
  if (known()) return;
  throw std::invalid_argument(
      "an extension cannot see an executor's is_train; pass the symbol through "
      "optimize_for(\"core\"), or set training=True or training=False");
}

}  // namespace mxnet::core::extension
