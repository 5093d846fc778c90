#include "mode.h"

#include "c_api.h"

namespace mxnet::core::extension {
namespace {

bool ask(int (*query)(bool*)) {
  bool answer = false;
  require_success(query(&answer));
  return answer;
}

}  // namespace

bool is_recording() {
  static const auto query = MXNET_CORE_C_API(MXAutogradIsRecording);
  return ask(query);
}

bool is_training() {
  static const auto query = MXNET_CORE_C_API(MXAutogradIsTraining);
  return ask(query);
}

}  // namespace mxnet::core::extension
