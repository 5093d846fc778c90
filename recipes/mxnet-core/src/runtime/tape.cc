#include "runtime/tape.h"

#include "base/checks.h"
#include "mxnet_core/binary.h"

namespace mxnet::core {

Tape::Tape(const Graph& graph)
    : graph_(graph), data_(graph.values.size()), saved_(graph.nodes.size()) {
  for (const Value& value : graph.values) {
    memory_.push_back(value.array);
    if (value.array) data_[memory_.size() - 1] = value.array->raw();
  }
}

void Tape::bind(const std::vector<ArrayView>& inputs) {
  for (std::size_t i = 0; i < inputs.size(); ++i) data_[graph_.inputs[i]] = inputs[i].raw();
}

std::vector<ArrayView> Tape::views(const std::vector<ValueId>& ids) const {
  std::vector<ArrayView> result;
  result.reserve(ids.size());
  for (const ValueId id : ids) {
    const ArrayType type = graph_.held_type(id);
    // `fold` drops a constant of which only the shape is needed.
    result.push_back(data_[id] != nullptr ? ArrayView(data_[id], type.type, type.shape)
                                          : without_elements(type));
  }
  return result;
}

void Tape::forward(const std::vector<ArrayView>& inputs, const Context& context) {
  bind(inputs);
  for (NodeId id = 0; id < graph_.nodes.size(); ++id) {
    const Node& node = graph_.nodes[id];
    Forward call{views(node.inputs), {}, context, saved_[id]};
    for (const ValueId output : node.outputs) {
      std::optional<Array>& memory = memory_[output];
      if (!memory) memory.emplace(graph_.held_type(output).type, graph_.shape(output));
      data_[output] = call.outputs.emplace_back(*memory).raw();
    }
    node.blamed([&] { run_forward(*node.op, call); });
  }
}

void Tape::store(const std::vector<ArrayTarget>& outputs) const {
  const std::vector<ArrayView> results = views(graph_.outputs);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    check_shape("a group", "an output", outputs[i].shape(), results[i].shape());
    convert(results[i], outputs[i]);
  }
}

void Tape::backward(const Backward& call) {
  bind(call.inputs);
  std::vector<std::optional<Array>> grads(graph_.values.size());
  const auto add = [&](ValueId id, const Array& term) {
    std::optional<Array>& sum = grads[id];
    sum ? add_n({sum->floats(), term.floats()}, *sum) : void(sum = term);
  };
  const auto total = [&](ValueId id) -> const Array& {
    std::optional<Array>& sum = grads[id];
    if (!sum) fill(sum.emplace(DType::kFloat32, graph_.shape(id)), 0);
    return *sum;
  };
  for (std::size_t i = 0; i < graph_.outputs.size(); ++i) {
    add(graph_.outputs[i], converted(call.grad_outputs[i], DType::kFloat32));
  }
  for (NodeId id = graph_.nodes.size(); id-- > 0;) {
    const Node& node = graph_.nodes[id];
    if (!is_float(graph_.values[node.outputs[0]].type.type)) continue;
    Backward step{{}, views(node.inputs), views(node.outputs), {}, call.context, saved_[id]};
    std::vector<Array> terms;
    for (const ValueId input : node.inputs) {
      step.grad_inputs.push_back(terms.emplace_back(DType::kFloat32, graph_.shape(input)));
    }
    for (const ValueId output : node.outputs)
      step.grad_outputs.emplace_back(total(output).floats());
    node.blamed([&] { node.op->backward(step); });
    for (std::size_t i = 0; i < terms.size(); ++i) add(node.inputs[i], terms[i]);
    for (const ValueId output : node.outputs) grads[output].reset();
  }
  for (std::size_t i = 0; i < graph_.inputs.size(); ++i)
    convert(total(graph_.inputs[i]), call.grad_inputs[i]);
}

}  // namespace mxnet::core
