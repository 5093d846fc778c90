#pragma once

#include "graph/int8.h"
#include "runtime/engine.h"

namespace mxnet::core {

/// Notes the range and the means of each value that a plan of the graph holds, over any number of
/// calls.
class Calibration {
 public:
  /// `graph` is an Engine's, and whole.
  Calibration(Graph graph, WeightCache& changing);

  Engine& engine() { return engine_; }

  /// For a call of that engine, whose values have their numbers as names.
  Observer observer();
  void note(ValueId id, const ArrayView& value);

  const Observations& seen() const { return seen_; }

 private:
  Observations seen_;
  Engine engine_;
};

}  // namespace mxnet::core
