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
  ~Engine();

  const Graph& graph() const { return graph_; }

  /// A copy in which the layers have their weights again.
  Graph whole();

  /// The graph, inferred for these inputs. One that is left out has what its readers tell.
  Graph typed(const std::vector<std::optional<ArrayType>>& inputs) const;

  /// For the calling thread's number of threads. An observer wants each value whole.
  /// The plans of all engines share one budget.
  std::shared_ptr<const Plan> plan(const std::vector<ArrayType>& inputs, bool observed = false);

 private:
  Plan made_for(const std::vector<ArrayType>& inputs, bool observed);

  /// Its keys in the shared cache start with this, and are less than the next.
  Shape first_key_;
  Shape end_key_;
  Graph graph_;
  Weights weights_;
  std::mutex planning_;
  /// So that no other engine, however busy, has this one plan each call anew.
  Cache<Shape, Plan> latest_{1};
};

}  // namespace mxnet::core
