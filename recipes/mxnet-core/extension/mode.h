// Whether a call is for training, which MXNet does not tell an extension.
#pragma once

#include "attributes.h"

namespace mxnet::core::extension {

class Mode {
 public:
  /// Our attribute `training` decides, or else the calling thread's mx.autograd scope. That scope
  /// means something only while an operator is being made: this happens on the user's thread,
  /// whereas the passes run on MXNet's workers.
  explicit Mode(Attributes& attributes);

  bool training() const { return training_; }
  bool recording() const { return recording_; }
  bool known() const { return known_; }

  /// For the backward pass of an operator whose result depends on the mode. One that autograd did
  /// not record comes from an executor, and going on would train in inference mode without a word.
  void require_known() const;

 private:
  bool training_ = false;
  bool recording_ = false;
  bool known_ = true;
};

}  // namespace mxnet::core::extension
