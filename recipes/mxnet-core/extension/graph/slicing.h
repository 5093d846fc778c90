// A network's first layers have large images and small weights. Run a few samples at a time, the
// images stay in the cache from layer to layer, and take less memory.
#pragma once

#include "graph/plan.h"

namespace mxnet::core::extension {

struct Slicing {
  std::size_t steps = 0;  ///< How many of the first steps to run in slices; perhaps none.
  Index samples = 0;      ///< In one slice.
  /// The values whose first axis is cut. The first is an input of the graph.
  std::vector<ValueId> values;
};

Slicing slicing_of(const Plan& plan, const std::vector<Shape>& shapes);

}  // namespace mxnet::core::extension
