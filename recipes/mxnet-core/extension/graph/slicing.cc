#include "graph/slicing.h"

#include <algorithm>

#include "parallel.h"

namespace mxnet::core::extension {
namespace {

// The floats of one value that a thread's share of the cache holds beside the next value.
constexpr Index kCachedFloats = Index{1} << 21;

// Whether the node treats each sample alone, given the values that are cut by sample.
bool by_sample(const Plan& plan, const std::vector<Shape>& shapes, std::size_t node, ValueId source,
               const std::vector<bool>& is_cut) {
  const std::vector<ValueId>& inputs = plan.graph.nodes[node].inputs;
  const auto cut = [&](ValueId id) {
    return is_cut[id] && shapes[id].size() == shapes[value_of(node)].size();
  };
  const auto whole = [&](ValueId id) { return id != source && !plan.operators[id / kMostOutputs]; };
  const auto* norm = plan.role<BatchNormParam>(node);
  if (plan.role<ConvolutionParam>(node) || (norm != nullptr && norm->axis > 0)) {
    return cut(inputs[0]) && std::all_of(inputs.begin() + 1, inputs.end(), whole);
  }
  const auto* concat = plan.role<role::Concat>(node);
  return (plan.by_element(node) || plan.role<role::Identity>(node) ||
          plan.role<PoolingParam>(node) || (concat != nullptr && concat->axis > 0)) &&
         std::all_of(inputs.begin(), inputs.end(), cut);
}

}  // namespace

Slicing slicing_of(const Plan& plan, const std::vector<Shape>& shapes) {
  const ValueId source = plan.graph.nodes[plan.steps[0].nodes[0]].inputs[0];
  if (shapes[source].size() < 3 || shapes[source][0] < 2) return {};
  const Index threads = threading::max_threads();
  const Index room = kCachedFloats * threads;
  Slicing slicing;
  std::vector<ValueId> values{source};
  std::vector<bool> is_cut(shapes.size());
  is_cut[source] = true;
  Index largest = 0;
  for (std::size_t step = 0; step < plan.steps.size(); ++step) {
    for (const std::size_t node : plan.steps[step].nodes) {
      if (!by_sample(plan, shapes, node, source, is_cut)) return slicing;
      is_cut[values.emplace_back(value_of(node))] = true;
    }
    largest = std::max(largest, element_count(shapes[values.back()]));
    // Slices are joined at the first step whose result fits, since the join is a copy.
    const ValueId read = plan.graph.nodes[plan.steps[step].nodes[0]].inputs[0];
    if (step > 0 && element_count(shapes[read]) > room) {
      const Index per_sample = std::max<Index>(1, largest / shapes[source][0]);
      slicing.steps = step + 1;
      slicing.samples = std::max<Index>(1, kCachedFloats / per_sample) * threads;
      const auto noted = static_cast<std::ptrdiff_t>(slicing.values.size());
      slicing.values.insert(slicing.values.end(), values.begin() + noted, values.end());
    }
  }
  return slicing;
}

}  // namespace mxnet::core::extension
