#pragma once

#include "graph/graph.h"

namespace mxnet::core {

/// Runs a graph node by node, and keeps every value for the backward pass.
class Tape {
 public:
  /// The graph is inferred, and outlives it.
  explicit Tape(const Graph& graph);

  void forward(const std::vector<ArrayView>& inputs, const Context& context);
  void store(const std::vector<ArrayTarget>& outputs) const;
  void backward(const Backward& call);

 private:
  /// Points the graph's inputs at the caller's memory, which may move between the passes.
  void bind(const std::vector<ArrayView>& inputs);
  std::vector<ArrayView> views(const std::vector<ValueId>& ids) const;

  const Graph& graph_;
  std::vector<std::optional<Array>> memory_;
  std::vector<const void*> data_;
  /// For each node.
  std::vector<std::any> saved_;
};

}  // namespace mxnet::core
