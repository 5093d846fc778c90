#pragma once

#include <functional>
#include <vector>

#include "mxnet_core/tensor.h"

namespace mxnet::core {

/// Copies floats into another layout.
using Move = std::function<void(const float* in, float* out)>;

/// The packed weight layout that a kernel needs, and how to convert to and from it.
struct Packing {
  Shape form;  ///< Identifies the layout. Empty for row-major weights.
  Index floats = 0;
  Move pack = {};
  Move unpack = {};  ///< Empty if the weights cannot be recovered exactly.
  /// An optional in-place `pack`. If memory runs out, calling it again with the same `progress`
  /// resumes the work.
  std::function<void(float* weights, std::vector<char>& progress)> pack_in_place = {};
};

}  // namespace mxnet::core
