#include "graph/plan.h"

#include <algorithm>

#include "inference/fused.h"

namespace mxnet::core::extension {
namespace {

// A run of nodes that grows at its end.
class Chain {
 public:
  Chain(const Plan& plan, const std::vector<std::size_t>& reader, const std::vector<bool>& taken,
        std::size_t first)
      : plan_(plan), reader_(reader), taken_(taken), nodes_{first} {}

  const std::vector<std::size_t>& nodes() const { return nodes_; }

  // Takes the next node that is no identity, if it has the role T, is accepted, and has the chain
  // as its first input or as either term of a sum.
  template <typename T, typename Accept>
  const T* take(const Accept& accept) {
    std::vector<std::size_t> longer = nodes_;
    do {
      const ValueId end = value_of(longer.back());
      const std::size_t next = reader_[end];
      if (plan_.readers[end] != 1 || next == 0 || taken_[next]) return nullptr;
      if (plan_.graph.nodes[next].inputs[0] != end && !plan_.role<role::Sum>(next)) return nullptr;
      longer.push_back(next);
    } while (plan_.role<role::Identity>(longer.back()));
    const T* found = plan_.role<T>(longer.back());
    if (found == nullptr || !accept(*found)) return nullptr;
    nodes_ = std::move(longer);
    return found;
  }

  template <typename T>
  const T* take() {
    return take<T>([](const T& /*role*/) { return true; });
  }

  std::optional<ValueId> take_sum() {
    if (take<role::Sum>() == nullptr) return std::nullopt;
    const std::vector<ValueId>& terms = plan_.graph.nodes[nodes_.back()].inputs;
    return terms[terms[0] == value_of(nodes_[nodes_.size() - 2]) ? 1 : 0];
  }

 private:
  const Plan& plan_;
  const std::vector<std::size_t>& reader_;
  const std::vector<bool>& taken_;
  std::vector<std::size_t> nodes_;
};

bool on_channels(const BatchNormParam& param) { return param.axis == 1; }

Step layer_step(Chain chain, bool convolution) {
  Step step;
  if (convolution && chain.take<BatchNormParam>(on_channels)) step.norm = chain.nodes().back();
  step.addend = chain.take_sum();
  if (const auto* last = chain.take<Activation>(inference::can_fuse)) step.activation = *last;
  step.kind = Step::kLayer;
  step.nodes = chain.nodes();
  return step;
}

Step norm_step(Chain chain) {
  Step step;
  step.norm = chain.nodes().back();
  if (const auto* last = chain.take<Activation>()) step.activation = *last;
  step.kind = Step::kNorm;
  step.nodes = chain.nodes();
  return step;
}

std::optional<Step> attention_step(Chain chain) {
  Step step;
  while (const auto* scale = chain.take<role::Scale>()) step.scale *= scale->factor;
  step.addend = chain.take_sum();
  if (!chain.take<SoftmaxParam>([](const SoftmaxParam& p) { return !p.log; })) return std::nullopt;
  step.softmax = chain.nodes().back();
  if (!chain.take<DotParam>([](const DotParam& p) { return p.batch && !p.transpose_a; })) {
    return std::nullopt;
  }
  step.kind = Step::kAttention;
  step.nodes = chain.nodes();
  return step;
}

Step step_from(const Plan& plan, const Chain& chain) {
  const std::size_t node = chain.nodes()[0];
  if (plan.role<ConvolutionParam>(node)) return layer_step(chain, true);
  if (plan.role<FullyConnectedParam>(node)) return layer_step(chain, false);
  const auto* norm = plan.role<BatchNormParam>(node);
  if (norm != nullptr && on_channels(*norm)) return norm_step(chain);
  if (const auto* dot = plan.role<DotParam>(node); dot != nullptr && dot->batch) {
    if (auto step = attention_step(chain)) return *step;
  }
  Step single;
  single.nodes = {node};
  return single;
}

}  // namespace

Plan::Plan(Graph whole)
    : graph(std::move(whole)),
      operators(create(graph, signalled(false))),
      readers(graph.value_count()),
      integers(graph.value_count()),
      mutated(graph.value_count()) {
  // The last node to read each value. Node 0 is an input, so it can stand for none.
  std::vector<std::size_t> reader(graph.value_count());
  for (std::size_t node = 0; node < graph.nodes.size(); ++node) {
    roles.push_back(operators[node] ? operators[node]->role() : Role());
    if (!operators[node]) continue;
    if (const Mode* mode = operators[node]->mode()) {
      follows_mode = follows_mode || !mode->fixed();
      trains = trains || mode->training();
    }
    for (const int input : operators[node]->mutated_inputs()) {
      mutated[graph.nodes[node].inputs[static_cast<std::size_t>(input)]] = true;
    }
    int place = 0;
    for (const ValueId input : graph.nodes[node].inputs) {
      if (operators[node]->is_integer(place++)) integers[input] = true;
      ++readers[input];
      reader[input] = node;
    }
  }
  for (const ValueId output : graph.outputs) ++readers[output];

  std::vector<bool> taken(graph.nodes.size());
  for (std::size_t node = 0; node < graph.nodes.size(); ++node) {
    if (taken[node] || !operators[node]) continue;
    steps.push_back(step_from(*this, Chain(*this, reader, taken, node)));
    for (const std::size_t member : steps.back().nodes) taken[member] = true;
  }
  // Where its last node stood, all that a step reads is ready.
  std::sort(steps.begin(), steps.end(),
            [](const Step& a, const Step& b) { return a.nodes.back() < b.nodes.back(); });
}

}  // namespace mxnet::core::extension
