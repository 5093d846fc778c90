#include "graph/graph.h"

#include <algorithm>

namespace mxnet::core {

Node::Node(std::string own_name, std::string op_name, OperatorPointer made, std::vector<ValueId> in,
           std::vector<ValueId> out)
    : name(std::move(own_name)),
      kind(std::move(op_name)),
      op(std::move(made)),
      role(op->role()),
      inputs(std::move(in)),
      outputs(std::move(out)) {}

Node Node::made(std::string name, const std::string& kind, RawAttributes attributes,
                std::vector<ValueId> in, ValueId out) {
  Node node(std::move(name), kind, create(Catalogue::all().find(kind), attributes), std::move(in),
            {out});
  node.attributes = std::make_shared<RawAttributes>(std::move(attributes));
  return node;
}

void Node::set(const std::string& attribute, const std::string& value) {
  RawAttributes changed = *attributes;
  changed[attribute] = value;
  attributes = std::make_shared<RawAttributes>(std::move(changed));
}

void Node::naming_errors(const std::function<void()>& body) const {
  try {
    body();
  } catch (const std::invalid_argument& error) {
    refuse(kind + " " + printable(name) + ": " + error.what());
  }
}

ValueId Graph::add(Value value) {
  values.push_back(std::move(value));
  return values.size() - 1;
}

ValueId Graph::add_constant(std::string name, const Array& array, DType type) {
  return add({std::move(name), Value::kConstant, {array.shape(), type}, array});
}

const Array& Graph::array(ValueId id) const {
  const std::optional<Array>& elements = values[id].array;
  if (!elements) throw std::logic_error(values[id].name + " has no elements");
  return *elements;
}

Shapes Graph::shapes(const std::vector<ValueId>& ids) const {
  Shapes all;
  all.reserve(ids.size());
  for (const ValueId id : ids) all.push_back(shape(id));
  return all;
}

bool Graph::is_image(ValueId id) const {
  return shape(id).size() >= 3 && shape(id).size() <= 5 && size(id) != 0 &&
         is_float(values[id].type.type);
}

bool Graph::is_alias(const Node& node) const {
  return (node.as<role::Identity>() || node.as<role::Reshape>()) &&
         storage_type(values[node.inputs[0]].type.type) ==
             storage_type(values[node.outputs[0]].type.type);
}

bool Graph::has_constant_weights(const Node& node) const {
  const auto is_fixed = [&](ValueId id) {
    return is_constant(id) && is_float(values[id].type.type);
  };
  if (node.as<RnnParam>()) return is_fixed(node.inputs[1]);
  return node.has_packed_weights() &&
         std::all_of(node.inputs.begin() + 1, node.inputs.end(), is_fixed);
}

std::vector<int> Graph::readers() const {
  std::vector<int> counts(values.size());
  for (const Node& node : nodes) {
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      if (node.op->reads(i)) ++counts[node.inputs[i]];
    }
  }
  for (const ValueId output : outputs) ++counts[output];
  return counts;
}

void Graph::drop_unread() {
  const std::vector<int> counts = readers();
  for (ValueId id = 0; id < counts.size(); ++id) {
    if (counts[id] == 0) values[id].array.reset();
  }
}

ArrayView without_elements(const ArrayType& type) {
  static const Index kNothing = 0;
  return {&kNothing, type.type, type.shape};
}

}  // namespace mxnet::core
