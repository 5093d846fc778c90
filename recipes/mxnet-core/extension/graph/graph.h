// A part of a model that optimize_for has handed to the core.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "operator.h"

namespace mxnet::core::extension {

/// Values are numbered by their node and their place among its outputs.
using ValueId = std::size_t;
constexpr std::size_t kMostOutputs = 3;

constexpr ValueId value_of(std::size_t node, std::size_t output = 0) {
  return node * kMostOutputs + output;
}

struct Node {
  std::string op;  ///< Empty for an input of the graph.
  RawAttributes attributes;
  std::vector<ValueId> inputs;
};

/// A node comes after those that it reads.
struct Graph {
  std::vector<Node> nodes;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;

  std::size_t value_count() const { return value_of(nodes.size()); }
};

/// An operator for each node, and null for each input.
using Operators = std::vector<std::unique_ptr<Operator>>;

/// Throws if the core lacks the node's operator, or one of its attributes.
std::unique_ptr<Operator> create(const Node& node, const RawAttributes& mode);

/// `mode` is offered to each operator, for its Mode.
Operators create(const Graph& graph, const RawAttributes& mode);

/// The shape of each value.
std::vector<Shape> infer_shapes(const Graph& graph, const Operators& operators,
                                const std::vector<Input>& inputs);

struct Plan;

/// `read` is called unless the plan for this text is still kept.
std::shared_ptr<const Plan> plan_of(const std::string& text, const std::function<Graph()>& read);

/// The operator that runs a graph. If it is `recording`, it keeps what a backward pass needs.
std::unique_ptr<Operator> make_model(std::shared_ptr<const Plan> plan, const RawAttributes& mode,
                                     bool recording);
std::unique_ptr<Operator> make_model(Graph graph, const RawAttributes& mode);

}  // namespace mxnet::core::extension
