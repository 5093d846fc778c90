#pragma once

#include "graph/int8.h"
#include "runtime/engine.h"

namespace mxnet::core {

/// Collects the range and per-channel means of each value of a graph, over any number of calls.
class Calibration {
 public:
  /// `graph` comes from Engine::whole().
  Calibration(Graph graph, WeightCache& changing);

  Engine& engine() { return engine_; }

  /// The observer for runs of `engine()`, whose values are named by their ValueId.
  Observer observer();
  void note(ValueId id, const ArrayView& value);

  const Observations& seen() const { return seen_; }

 private:
  Observations seen_;
  Engine engine_;
};

}  // namespace mxnet::core
