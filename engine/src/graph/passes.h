// The passes, in the order that they run. Each has a file of its own name.
#pragma once

#include "graph/graph.h"

namespace mxnet::core {

/// Converts integer and bool inputs to float32, but only those whose type an operator rejects.
void promote_inputs(Graph& graph);

/// The outputs' types, as far as they follow from those of the inputs without an error.
DTypes output_types(const Graph& graph, const DTypes& inputs);

/// Infers each value's type and shape from the inputs. It also completes the shapes of inputs and
/// constants from their readers. Throws if any stays unknown.
void infer(Graph& graph);

/// The same for just the values that depend on no input.
void infer_constants(Graph& graph);

/// Dead code elimination, on an inferred graph.
void prune(Graph& graph);

/// Constant folding, also of values that depend only on shapes, up to `budget` bytes.
void fold(Graph& graph, Index budget);

/// Folds a BatchNorm into the preceding layer's weights and bias, if all of those are constants.
void fold_norms(Graph& graph);

/// Moves a stride, such as that of a 1 x 1 convolution, into the nodes that feed it, so that they
/// do not compute the skipped pixels. It updates a convolution's `role` but not its `op`.
void move_strides(Graph& graph);

/// Flattens nested channel concats, so that the inner ones have fewer readers.
void flatten_joins(Graph& graph);

/// Turns an add_n into a running sum, in the same order. Each term is then added while it is in
/// cache, often by the layer that computes it.
void split_sums(Graph& graph);

/// Nodes that are fused into one kernel call.
struct Step {
  enum Kind {
    kSingle,
    kLayer,      ///< Convolution, Deconvolution or FullyConnected, then any of norm, sum and clamp.
    kNorm,       ///< An optional channel concat, BatchNorm, and an optional clamp.
    kAttention,  ///< Matmul, optional scale and mask, softmax, and a second matmul.
    kFormula,    ///< Only a `formula`.
    kView,       ///< An operator with a `view_of`, and any reshapes before and after it.
  };

  Kind kind = kSingle;
  /// Only the last one's outputs are read by other steps.
  std::vector<NodeId> nodes;
  /// How many of the last nodes are elementwise, and run as one kernels::Formula.
  std::size_t formula = 0;
  std::optional<NodeId> norm;
  // For kAttention.
  NodeId softmax = 0;
  NodeId mixing = 0;  ///< The matmul of the attention weights and the values.
  /// Operands in the layout (batch, rows, heads, columns), used directly where `skip_swaps` removed
  /// a transpose.
  struct {
    std::optional<ValueId> query, key, value, out;
  } unswapped;

  /// The other term of the sum, or the mask.
  std::optional<ValueId> addend;
  Activation activation;  ///< It `clamps`, or is the identity.
  float scale = 1;
  /// The output's scale and zero point, if the last node is a kQuantizeOp. `lay_out` may ask for
  /// kBfloat16.
  micro::QuantParams quant = {};
  /// Whether the layer shares a copy of its data in bfloat16 with others. `lay_out` sets it.
  bool shares_rounded = false;
};

/// Whether the node concatenates images along the channel axis.
bool joins_channels(const Graph& graph, const Node& node);

/// Operator fusion. Returns the steps in execution order.
std::vector<Step> fuse(const Graph& graph);

/// Runs the first layers, which have large activations and small weights, on a few samples at a
/// time. The activations then stay in cache between layers, and take less memory. It duplicates
/// those nodes for each slice of the batch, and returns whether it changed the graph.
bool slice(Graph& graph, const std::vector<Step>& steps, Index threads);

/// Fuses into attention the transposes that swap the head and sequence axes before and after it.
void skip_swaps(const Graph& graph, std::vector<Step>& steps);

/// Makes a kView step of each operator that only copies elements of floats.
void merge_views(const Graph& graph, std::vector<Step>& steps);

}  // namespace mxnet::core
