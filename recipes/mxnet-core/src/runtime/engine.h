// A graph, with its weights and its plans. Both a Model and MXNet's groups run on one.
#pragma once

#include <mutex>

#include "runtime/weights.h"

namespace mxnet::core {

/// Any thread may use it.
class Engine {
 public:
  /// It computes what depends on no input.
  Engine(Graph graph, WeightCache& changing);

  const Graph& graph() const { return graph_; }

  /// A copy in which the layers have their weights again.
  Graph whole();

  /// The graph, inferred for these inputs. One that is left out has what its readers tell.
  /// Integers and flags are taken as they are if the operators allow, and otherwise as float32.
  Graph typed(const std::vector<std::optional<ArrayType>>& inputs) const;

  /// For the calling thread's number of threads. An observer wants each value whole.
  std::shared_ptr<const Plan> plan(const std::vector<ArrayType>& inputs, bool observed = false);

 private:
  Graph graph_;
  Weights weights_;
  std::mutex planning_;
  Cache<Shape, Plan> plans_;
};

}  // namespace mxnet::core
