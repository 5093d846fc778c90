// Runs a graph that has dynamic operators. The graph is cut into stages at those, and each stage is
// an Engine, which is planned once the shapes that reach it are known.
#pragma once

#include "runtime/engine.h"

namespace mxnet::core {

class Stages {
 public:
  Stages(const Graph& graph, WeightCache& changing);

  /// As Engine::run. The inputs have their storage types.
  Results run(const Arguments& inputs, const Context& context, Pool& pool,
              const Watch& watch) const;

 private:
  struct Stage {
    std::shared_ptr<Engine> engine;  ///< Null if nothing is left to plan.
    std::vector<ValueId> inputs;
    std::vector<ValueId> outputs;
    std::vector<Node> dynamic;  ///< These run after the engine.
    std::vector<ValueId> released;
  };

  Graph ends_;  ///< The graph without its nodes.
  std::vector<Stage> stages_;
};

}  // namespace mxnet::core
