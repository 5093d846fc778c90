#pragma once

#include <functional>
#include <vector>

#include "mxnet_core/tensor.h"

namespace mxnet::core {

/// Copies floats into another layout.
using Move = std::function<void(const float* in, float* out)>;

/// How a kernel wants its weights.
struct Packing {
  Shape form;  ///< Numbers that tell it from other packings. Empty for row-major weights.
  Index floats = 0;
  Move pack = {};
  Move unpack = {};  ///< Empty if that would not give the very same numbers back.
  /// The same as `pack`, where the weights lie. It may be empty. If memory runs out, a call with
  /// the same `progress` does the rest.
  std::function<void(float* weights, std::vector<char>& progress)> pack_in_place = {};
};

}  // namespace mxnet::core
