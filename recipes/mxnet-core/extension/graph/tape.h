#pragma once

#include "graph/graph.h"

namespace mxnet::core::extension {

/// Runs a graph node by node, and keeps every value for the backward pass.
class Tape {
 public:
  Tape(const Graph& graph, const RawAttributes& mode);

  void forward(const std::vector<Input>& inputs, const std::function<std::uint64_t()>& draw_seed);
  void store(const std::vector<Output>& outputs) const;
  void backward(const Backward& call);

 private:
  /// Points the graph's inputs at the caller's memory, which may move between the passes.
  void bind(const std::vector<Input>& inputs);
  Input view(ValueId id) const { return {data_[id], shapes_[id]}; }

  const Graph& graph_;
  Operators operators_;
  std::vector<Shape> shapes_;
  std::vector<std::vector<float>> memory_;
  std::vector<const float*> data_;
};

}  // namespace mxnet::core::extension
