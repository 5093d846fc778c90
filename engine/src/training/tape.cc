#include "training/tape.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/buffers.h"
#include "base/checks.h"
#include "mxnet_core/binary.h"

namespace mxnet::core::training {
namespace {

// Pooled, since each training step reuses the last one's buffers, and fresh pages would fault.
Array lent(const ArrayType& type) {
  static auto* const pool = new Pool(Index{8} << 30);
  return {pool->borrow(floats_for(element_count(type.shape) * size_of(type.type))), type.type,
          type.shape};
}

// The gradients of one backward pass. Values may share a gradient buffer, with copy on write.
class Gradients {
 public:
  Gradients(const Graph& graph, const std::vector<ValueId>& owner)
      : graph_(graph), owner_(owner), sums_(owner.size()), places_(owner.size()) {}

  /// Makes `target` the buffer for the first contribution to the value's gradient.
  void place(ValueId id, const ArrayTarget& target) { places_[id] = unowned(target); }

  Array scratch_for(ValueId id) {
    const std::optional<Array> place = std::exchange(places_[owner_[id]], std::nullopt);
    return place ? shaped(*place, id) : lent({graph_.shape(id)});
  }

  void add(ValueId id, Array term) {
    std::optional<Array>& sum = sums_[owner_[id]];
    if (!sum) return void(sum = std::move(term));
    const auto is_ours = [](const Array& one) { return one.memory().use_count() == 1; };
    const Array total = is_ours(*sum) ? *sum : is_ours(term) ? term : scratch_for(id);
    const Shape flat{term.size()};
    add_n({{sum->data(), flat}, {term.data(), flat}}, {total.data(), flat});
    sum = total;
  }

  /// Call once all contributions have been added.
  Array take(ValueId id) {
    if (const std::optional<Array> sum = std::exchange(sums_[owner_[id]], std::nullopt))
      return shaped(*sum, id);
    Array zeros = scratch_for(id);
    fill(zeros, 0);
    return zeros;
  }

 private:
  Array shaped(const Array& array, ValueId id) const {
    return {array.memory(), DType::kFloat32, graph_.shape(id)};
  }

  const Graph& graph_;
  const std::vector<ValueId>& owner_;
  std::vector<std::optional<Array>> sums_;
  std::vector<std::optional<Array>> places_;
};

bool hands_gradient_on(const Graph& graph, const Node& node) {
  const auto is_whole = [&](ValueId id) { return graph.shape(id) == graph.shape(node.outputs[0]); };
  return node.as<role::Sum>() && std::all_of(node.inputs.begin(), node.inputs.end(), is_whole);
}

}  // namespace

Tape::Tape(std::shared_ptr<const Graph> graph)
    : graph_(std::move(graph)),
      owner_(graph_->values.size()),
      data_(owner_.size()),
      saved_(graph_->nodes.size()) {
  for (const Value& value : graph_->values) {
    memory_.push_back(value.array);
    if (value.array) data_[memory_.size() - 1] = value.array->raw();
  }
  std::iota(owner_.begin(), owner_.end(), ValueId{0});
  for (const Node& node : graph_->nodes) {
    if (node.as<role::Reshape>() && graph_->is_alias(node) && node.op->differentiable())
      owner_[node.outputs[0]] = owner_[node.inputs[0]];
  }
}

void Tape::bind(const std::vector<ArrayView>& inputs) {
  for (std::size_t i = 0; i < inputs.size(); ++i) data_[graph_->inputs[i]] = inputs[i].raw();
}

std::vector<ArrayView> Tape::views(const std::vector<ValueId>& ids) const {
  std::vector<ArrayView> result;
  result.reserve(ids.size());
  for (const ValueId id : ids) {
    const ArrayType type = graph_->stored_type(id);
    const void* data = data_[owner_[id]];
    // `fold` drops a constant of which only the shape is needed.
    result.push_back(data != nullptr ? ArrayView(data, type.type, type.shape)
                                     : without_elements(type));
  }
  return result;
}

void Tape::forward(const std::vector<ArrayView>& inputs, Context context) {
  bind(inputs);
  context.records = true;
  for (NodeId id = 0; id < graph_->nodes.size(); ++id) {
    const Node& node = graph_->nodes[id];
    if (is_skipped(node)) continue;
    Forward call{views(node.inputs), {}, context, saved_[id]};
    for (const ValueId output : node.outputs) {
      std::optional<Array>& memory = memory_[output];
      if (!memory) memory = lent(graph_->stored_type(output));
      data_[output] = call.outputs.emplace_back(*memory).raw();
    }
    node.naming_errors([&] { run_forward(*node.op, call); });
  }
}

void Tape::store(const std::vector<ArrayTarget>& outputs) const {
  const std::vector<ArrayView> results = views(graph_->outputs);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    check_shape("a group", "an output", outputs[i].shape(), results[i].shape());
    convert(results[i], outputs[i]);
  }
}

void Tape::backward(const Backward& call) {
  const Graph& graph = *graph_;
  bind(call.inputs);
  Gradients grads(graph, owner_);
  for (std::size_t i = 0; i < graph.inputs.size(); ++i) {
    const ArrayTarget& target = call.grad_inputs[i];
    if (target.type() == DType::kFloat32) grads.place(graph.inputs[i], target);
  }
  for (std::size_t i = 0; i < graph.outputs.size(); ++i)
    grads.add(graph.outputs[i], unowned(call.grad_outputs[i]));
  for (NodeId id = graph.nodes.size(); id-- > 0;) {
    const Node& node = graph.nodes[id];
    if (is_skipped(node) || !is_float(graph.values[node.outputs[0]].type.type)) continue;
    std::vector<Array> given, terms;
    for (const ValueId output : node.outputs) given.push_back(grads.take(output));
    if (hands_gradient_on(graph, node)) {
      terms.assign(node.inputs.size(), given[0]);
    } else {
      Backward step{{}, views(node.inputs), views(node.outputs), {}, call.context, saved_[id]};
      for (const Array& grad : given) step.grad_outputs.emplace_back(grad.floats());
      for (const ValueId input : node.inputs)
        step.grad_inputs.push_back(terms.emplace_back(grads.scratch_for(input)));
      node.naming_errors([&] { node.op->backward(step); });
    }
    given.clear();
    for (std::size_t i = 0; i < terms.size(); ++i) grads.add(node.inputs[i], std::move(terms[i]));
  }
  for (std::size_t i = 0; i < graph.inputs.size(); ++i)
    convert(grads.take(graph.inputs[i]), call.grad_inputs[i]);
}

}  // namespace mxnet::core::training
