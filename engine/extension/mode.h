// Whether a call is for training, which MXNet does not tell an extension.
#pragma once

namespace mxnet::core::extension {

/// The attribute of a node whose last input is the training signal; see symbol/guards.cc.
constexpr const char* kSignalled = "__core_signalled__";

// Query the calling thread's mx.autograd scope. That is valid only for an imperative call, whose
// state is created on the user's thread.
bool is_recording();
bool is_training();

}  // namespace mxnet::core::extension
