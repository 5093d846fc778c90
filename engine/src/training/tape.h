#pragma once

#include "graph/graph.h"

namespace mxnet::core::training {

/// Runs a graph node by node, and keeps every value for the backward pass.
class Tape {
 public:
  /// The graph is inferred.
  explicit Tape(std::shared_ptr<const Graph> graph);

  const Graph& graph() const { return *graph_; }

  void forward(const std::vector<ArrayView>& inputs, Context context);
  void store(const std::vector<ArrayTarget>& outputs) const;
  void backward(const Backward& call);

 private:
  bool is_skipped(const Node& node) const { return owner_[node.outputs[0]] != node.outputs[0]; }
  /// Points the graph's inputs at the caller's memory, which may move between the passes.
  void bind(const std::vector<ArrayView>& inputs);
  std::vector<ArrayView> views(const std::vector<ValueId>& ids) const;

  std::shared_ptr<const Graph> graph_;
  /// For each value, the one whose memory and gradient it uses: itself, unless it is a reshape.
  std::vector<ValueId> owner_;
  std::vector<std::optional<Array>> memory_;
  std::vector<const void*> data_;
  /// For each node.
  std::vector<std::any> saved_;
};

}  // namespace mxnet::core::training
