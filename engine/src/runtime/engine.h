// A graph with its weights and cached plans. It backs both a Model and the extension's groups.
#pragma once

#include <mutex>

#include "runtime/weights.h"

namespace mxnet::core {

/// Thread-safe.
class Engine {
 public:
  /// Folds constants and BatchNorms.
  Engine(Graph graph, WeightCache& changing);
  ~Engine();

  const Graph& graph() const { return graph_; }

  /// A copy of the graph with the layers' unpacked weights restored.
  Graph whole();

  /// The graph with shapes and types inferred for these inputs. An omitted input is inferred from
  /// its readers.
  Graph typed(const std::vector<std::optional<ArrayType>>& inputs) const;

  /// The plan for these inputs and the calling thread's thread count. `observed` disables the
  /// passes that split or skip intermediate tensors. All engines share one plan cache.
  std::shared_ptr<const Plan> plan(const std::vector<ArrayType>& inputs, bool observed = false);

 private:
  Plan made_for(const std::vector<ArrayType>& inputs, bool observed);

  /// This engine's keys in the shared cache are in [first_key_, end_key_).
  Shape first_key_;
  Shape end_key_;
  Graph graph_;
  Weights weights_;
  std::mutex planning_;
  /// Keeps the latest plan, so that other engines' evictions cannot force a replan on every call.
  Cache<Shape, Plan> latest_{1};
};

}  // namespace mxnet::core
