// The intermediate representation that the passes rewrite: a model with parsed operators.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "operators/catalogue.h"

namespace mxnet::core {

using ValueId = std::size_t;
using NodeId = std::size_t;

struct Symbol;

struct Value {
  enum Kind { kComputed, kInput, kConstant };

  std::string name;
  Kind kind = kComputed;
  /// MXNet's type, not the `storage_type`. Before inference, what the model file declares.
  ArrayType type = {{kAnyRank}};
  /// A constant's data, unless it has moved into the engine's Weights.
  std::optional<Array> array = {};
  /// For an input: whether the file declares its element type. If not, `type` says float32.
  bool has_declared_type = false;
};

struct Node {
  Node(std::string own_name, std::string op_name, OperatorPointer made, std::vector<ValueId> in,
       std::vector<ValueId> out);

  /// Creates a single-output node from an operator of the catalogue.
  static Node made(std::string name, const std::string& kind, RawAttributes attributes,
                   std::vector<ValueId> in, ValueId out);

  bool has(const std::string& attribute) const {
    return attributes && attributes->count(attribute) != 0;
  }
  /// Sets an annotation. It does not re-create `op`.
  void set(const std::string& attribute, const std::string& value);

  template <typename T>
  const T* as() const {
    return std::get_if<T>(&role);
  }

  /// Whether the node is elementwise when its inputs have the same shape.
  bool is_elementwise() const {
    return as<role::Elementwise>() || as<role::Sum>() || as<role::Scale>() || as<Activation>() ||
           as<micro::QuantParams>();
  }

  bool is_layer() const { return as<ConvolutionParam>() || as<FullyConnectedParam>(); }

  /// Whether a plan packs its second input, and may multiply in bfloat16 or int8.
  bool has_packed_weights() const {
    return is_layer() || as<DeconvolutionParam>() || as<RnnParam>();
  }

  /// Runs `body`, and adds the node's name to its error messages.
  void naming_errors(const std::function<void()>& body) const;

  std::string name;
  std::string kind;  ///< MXNet's name for the operator.
  OperatorPointer op;
  Role role;
  /// What `op` was made from, to save it again.
  std::shared_ptr<const RawAttributes> attributes;
  std::shared_ptr<const std::vector<Symbol>> subgraphs;  ///< The same. Null if there are none.
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
};

/// The nodes are in topological order.
struct Graph {
  ValueId add(Value value);
  ValueId add_constant(std::string name, const Array& array, DType type);

  const Shape& shape(ValueId id) const { return values[id].type.shape; }
  Shapes shapes(const std::vector<ValueId>& ids) const;
  Index size(ValueId id) const { return element_count(shape(id)); }
  /// The value's shape and storage type.
  ArrayType stored_type(ValueId id) const {
    return {shape(id), storage_type(values[id].type.type)};
  }
  bool is_constant(ValueId id) const { return values[id].kind == Value::kConstant; }
  /// Whether the value is a non-empty float tensor of shape NCW, NCHW or NCDHW.
  bool is_image(ValueId id) const;
  /// The value must have its data.
  const Array& array(ValueId id) const;

  /// Whether the output aliases the first input, as for an identity or a reshape.
  bool is_alias(const Node& node) const;
  /// Whether the node has packed weights, and those and any bias are constants.
  bool has_constant_weights(const Node& node) const;

  /// For each value, how many node inputs and graph outputs read its data.
  std::vector<int> readers() const;
  /// Frees the data of the constants that nothing reads.
  void drop_unread();

  std::vector<Value> values;
  std::vector<Node> nodes;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
  bool numpy_shapes = false;
  /// Whether layers and attention multiply in bfloat16.
  bool bfloat16 = false;
};

/// A placeholder for an input of which the operator reads only the shape and type.
ArrayView without_elements(const ArrayType& type);

}  // namespace mxnet::core
