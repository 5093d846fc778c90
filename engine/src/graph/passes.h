// The passes, in the order that they run. Each has a file of its own name.
#pragma once

#include "graph/graph.h"

namespace mxnet::core {

/// Takes as float32 those inputs of integers or flags that an operator refuses, and no others.
void promote_inputs(Graph& graph);

/// Gives each value its type and shape, from those of the inputs. It also completes the inputs and
/// constants whose readers tell their shapes. Throws if any stays unknown.
void infer(Graph& graph);

/// The same for just the values that depend on no input.
void infer_constants(Graph& graph);

/// Computes the values that depend only on constants and shapes, up to this many bytes.
void fold(Graph& graph, Index budget);

/// Drops the nodes of an inferred graph whose elements no output needs.
void prune(Graph& graph);

/// Multiplies a BatchNorm into the weights of the layer before it, if all of those are constants.
void fold_norms(Graph& graph);

/// A join of channels takes the parts of those that it joins, so each has fewer readers.
void flatten_joins(Graph& graph);

/// Where only some pixels of a value are read, as by a 1 x 1 convolution with a stride, has the
/// nodes before compute no others. It changes the roles of convolutions, and not their operators.
void move_strides(Graph& graph);

/// Nodes that run as one.
struct Step {
  enum Kind {
    kSingle,
    kLayer,      ///< Convolution or FullyConnected, then any of norm, sum and activation.
    kNorm,       ///< Perhaps a join of channels, BatchNorm, and perhaps an activation.
    kAttention,  ///< A product, then any of scale and mask, softmax, and a product.
  };

  Kind kind = kSingle;
  /// Each but the last is read by the next alone.
  std::vector<NodeId> nodes;
  std::optional<NodeId> norm;
  // Of kAttention.
  NodeId softmax = 0;
  NodeId mixing = 0;  ///< The second product.
  /// What it reads or writes in place of an operand, as (batch, rows, heads, columns).
  struct {
    std::optional<ValueId> query, key, value, out;
  } unswapped;

  /// The other term of the sum, or the mask.
  std::optional<ValueId> addend;
  Activation activation;
  float scale = 1;
  /// What the last node rounds to, if it only does that.
  micro::QuantParams quant = {};
};

/// Whether the node is a concat of images, along their channels.
bool joins_channels(const Graph& graph, const Node& node);

/// In an order in which they can run.
std::vector<Step> fuse(const Graph& graph);

/// A network's first layers have large images and small weights. Run a few samples at a time, the
/// images stay in the cache from layer to layer, and take less memory. This repeats those steps'
/// nodes for each slice of the batch, and says whether it did.
bool slice(Graph& graph, const std::vector<Step>& steps, Index threads);

/// Attention does without the transposes that put its heads before the rows, and back after them.
void skip_swaps(const Graph& graph, std::vector<Step>& steps);

}  // namespace mxnet::core
