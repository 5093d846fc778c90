// A model, or a part of one, with its operators made. The passes rewrite it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "operators/catalogue.h"

namespace mxnet::core {

using ValueId = std::size_t;
using NodeId = std::size_t;

struct Value {
  enum Kind { kComputed, kInput, kConstant };

  std::string name;
  Kind kind = kComputed;
  /// As MXNet has it, not as it is `held`. Until it is inferred, what the model's file declares.
  ArrayType type = {{kAnyRank}};
  /// A constant's elements, unless the engine's Weights have taken them.
  std::optional<Array> array = {};
  /// Of an input: whether the file says what its elements are. Otherwise `type` has float32.
  bool has_declared_type = false;
};

struct Node {
  Node(std::string own_name, std::string op_name, OperatorPointer made, std::vector<ValueId> in,
       std::vector<ValueId> out);

  /// With an operator of the catalogue, and one output.
  static Node made(std::string name, const std::string& kind, RawAttributes attributes,
                   std::vector<ValueId> in, ValueId out);

  bool has(const std::string& attribute) const {
    return attributes && attributes->count(attribute) != 0;
  }
  /// For a note that the operator does not read.
  void set(const std::string& attribute, const std::string& value);

  template <typename T>
  const T* as() const {
    return std::get_if<T>(&role);
  }

  /// Whether it works element by element, if its inputs have one shape.
  bool by_element() const {
    return as<role::Elementwise>() || as<role::Sum>() || as<role::Scale>() || as<Activation>() ||
           as<micro::QuantParams>();
  }

  bool is_layer() const { return as<ConvolutionParam>() || as<FullyConnectedParam>(); }

  /// Runs `body`, and names the node in what that refuses.
  void blamed(const std::function<void()>& body) const;

  std::string name;
  std::string kind;  ///< The operator's stock name.
  OperatorPointer op;
  Role role;
  /// What `op` was made from, to save it again.
  std::shared_ptr<const RawAttributes> attributes;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
};

/// A node comes after those that it reads.
struct Graph {
  ValueId add(Value value);
  ValueId add_constant(std::string name, const Array& array, DType type);

  const Shape& shape(ValueId id) const { return values[id].type.shape; }
  Index size(ValueId id) const { return element_count(shape(id)); }
  /// How the value lies in memory.
  ArrayType held_type(ValueId id) const { return {shape(id), held(values[id].type.type)}; }
  bool is_constant(ValueId id) const { return values[id].kind == Value::kConstant; }
  /// Whether it is floats with channels and one or two spatial axes, and is not empty.
  bool is_image(ValueId id) const;
  /// Of a value that has its elements.
  const Array& array(ValueId id) const;

  /// Whether the node's output is its first input's very memory, perhaps in another shape.
  bool only_renames(const Node& node) const;
  /// Whether the node is a layer whose weight and bias are constants.
  bool is_fixed_layer(const Node& node) const;

  /// How often each value's elements are read, by a node or as an output.
  std::vector<int> readers() const;
  /// Lets go of the elements of the constants that nothing reads.
  void drop_unread();

  std::vector<Value> values;
  std::vector<Node> nodes;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
  bool numpy_shapes = false;
};

/// An input for an operator that does not read it.
ArrayView without_elements(const ArrayType& type);

}  // namespace mxnet::core
