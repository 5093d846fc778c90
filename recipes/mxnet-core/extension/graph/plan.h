// Which nodes of a graph run as one, in inference.
#pragma once

#include <optional>

#include "graph/graph.h"

namespace mxnet::core::extension {

struct Step {
  enum Kind {
    kSingle,
    kLayer,      ///< Convolution or FullyConnected, then any of norm, sum and activation.
    kNorm,       ///< BatchNorm, then perhaps an activation.
    kAttention,  ///< batch_dot, then any of scale and mask, softmax, and batch_dot.
  };

  Kind kind = kSingle;
  /// Each but the last is read by the next alone.
  std::vector<std::size_t> nodes;
  std::optional<std::size_t> norm;
  std::optional<std::size_t> softmax;
  /// The other term of the sum, or the mask.
  std::optional<ValueId> addend;
  Activation activation;
  float scale = 1;
};

struct Plan {
  explicit Plan(Graph whole);

  template <typename T>
  const T* role(std::size_t node) const {
    return std::get_if<T>(&roles[node]);
  }

  /// Whether the node works element by element, if its inputs have one shape.
  bool by_element(std::size_t node) const {
    return role<role::Elementwise>(node) || role<role::Sum>(node) || role<role::Scale>(node) ||
           role<Activation>(node);
  }

  Graph graph;
  /// Those that draw random numbers keep a seed; all others may run on several threads at once.
  Operators operators;
  std::vector<Role> roles;
  /// How often each value is read, by a node or as an output.
  std::vector<int> readers;
  /// Whether each value is read as integers.
  std::vector<bool> integers;
  /// Whether an operator may write to each value.
  std::vector<bool> mutated;
  /// Whether any node goes by the caller's mode, and whether any is pinned to training.
  bool follows_mode = false;
  bool trains = false;
  std::vector<Step> steps;
};

}  // namespace mxnet::core::extension
