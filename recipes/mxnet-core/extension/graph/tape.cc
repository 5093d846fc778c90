#include "graph/tape.h"

#include <algorithm>

#include "mxnet_core/binary.h"

namespace mxnet::core::extension {
namespace {

// Memory that is still empty becomes zeros.
Output sized(std::vector<float>& memory, const Shape& shape) {
  memory.resize(static_cast<std::size_t>(element_count(shape)));
  return {memory.data(), shape};
}

}  // namespace

Tape::Tape(const Graph& graph, const RawAttributes& mode)
    : graph_(graph),
      operators_(create(graph, mode)),
      memory_(graph.value_count()),
      data_(graph.value_count()) {}

void Tape::bind(const std::vector<Input>& inputs) {
  for (std::size_t i = 0; i < inputs.size(); ++i) data_[graph_.inputs[i]] = inputs[i].data();
}

void Tape::forward(const std::vector<Input>& inputs,
                   const std::function<std::uint64_t()>& draw_seed) {
  shapes_ = infer_shapes(graph_, operators_, inputs);
  bind(inputs);
  for (std::size_t node = 0; node < operators_.size(); ++node) {
    if (!operators_[node]) continue;
    Forward call{{}, {}, draw_seed};
    for (const ValueId input : graph_.nodes[node].inputs) call.inputs.push_back(view(input));
    for (int i = 0; i < operators_[node]->output_count(); ++i) {
      const ValueId id = value_of(node, static_cast<std::size_t>(i));
      data_[id] = call.outputs.emplace_back(sized(memory_[id], shapes_[id])).data();
    }
    operators_[node]->forward(call);
  }
}

void Tape::store(const std::vector<Output>& outputs) const {
  for (std::size_t i = 0; i < outputs.size(); ++i) copy(view(graph_.outputs[i]), outputs[i]);
}

void Tape::backward(const Backward& call) {
  if (shapes_.empty()) throw std::invalid_argument("backward was called before forward");
  bind(call.inputs);
  std::vector<std::vector<float>> grads(graph_.value_count());
  const auto add = [&](ValueId id, std::vector<float> term) {
    if (grads[id].empty()) return grads[id].swap(term);
    const Output sum = sized(grads[id], shapes_[id]);
    add_n({sum, sized(term, shapes_[id])}, sum);
  };
  for (std::size_t i = 0; i < graph_.outputs.size(); ++i) {
    const Input& grad = call.grad_outputs[i];
    add(graph_.outputs[i], {grad.data(), grad.data() + grad.size()});
  }
  for (std::size_t node = operators_.size(); node-- > 0;) {
    if (!operators_[node]) continue;
    const std::vector<ValueId>& inputs = graph_.nodes[node].inputs;
    std::vector<std::vector<float>> terms(inputs.size());
    Backward step;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      step.inputs.push_back(view(inputs[i]));
      step.grad_inputs.push_back(sized(terms[i], shapes_[inputs[i]]));
    }
    for (int i = 0; i < operators_[node]->output_count(); ++i) {
      const ValueId id = value_of(node, static_cast<std::size_t>(i));
      step.outputs.push_back(view(id));
      step.grad_outputs.emplace_back(sized(grads[id], shapes_[id]));
    }
    operators_[node]->backward(step);
    for (std::size_t i = 0; i < inputs.size(); ++i) add(inputs[i], std::move(terms[i]));
    for (std::size_t i = 0; i < kMostOutputs; ++i) grads[value_of(node, i)] = std::vector<float>();
  }
  for (std::size_t i = 0; i < graph_.inputs.size(); ++i) {
    const ValueId id = graph_.inputs[i];
    copy(sized(grads[id], shapes_[id]), call.grad_inputs[i]);
  }
}

}  // namespace mxnet::core::extension
