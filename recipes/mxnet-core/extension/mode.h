// Whether a call is for training, which MXNet does not tell an extension.
#pragma once

#include "attributes.h"

namespace mxnet::core::extension {

/// The attribute `training` for a stock node in a group, where MXNet would refuse that name.
constexpr const char* kPinned = "__core_training__";

/// The attribute of a node whose last input is the signal of symbol/guards.cc.
constexpr const char* kSignalled = "__core_signalled__";

/// What to offer an operator, once the signal has told the mode.
RawAttributes signalled(bool training);

/// Of the calling thread's mx.autograd scope.
bool is_recording();

class Mode {
 public:
  /// Our attribute `training` decides, or else the signal, or else the calling thread's mx.autograd
  /// scope. That scope is right only for an imperative call, whose operator is made anew on the
  /// user's thread.
  explicit Mode(Attributes& attributes);

  bool training() const { return training_; }
  bool fixed() const { return source_ == kAttribute; }
  bool by_signal() const { return source_ == kSignal; }
  bool known() const { return source_ != kNothing; }

  /// For the backward pass of an operator whose result depends on the mode. One that has no signal
  /// and was not recorded is an executor's, and would train in inference mode without a word.
  void require_known() const;

 private:
  enum Source { kAttribute, kSignal, kScope, kNothing };

  bool training_ = false;
  Source source_ = kNothing;
};

}  // namespace mxnet::core::extension
