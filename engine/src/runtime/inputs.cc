#include "runtime/inputs.h"

#include <algorithm>
#include <cmath>

namespace mxnet::core {
namespace {

// float32 represents every integer up to this one exactly.
constexpr double kExactIntegers = 1 << 24;

// For each value, whether an index is computed from it by operators without weights.
std::vector<bool> sources_of_indices(const Graph& graph) {
  std::vector<bool> sources(graph.values.size());
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    const Operator& op = *node->op;
    const bool truncates = node->kind == "Cast" && !is_float(op.infer_types({DType::kFloat32})[0]);
    const bool passes_on =
        !op.is_weight(1) && std::any_of(node->outputs.begin(), node->outputs.end(),
                                        [&](ValueId id) { return bool{sources[id]}; });
    for (std::size_t i = 0; i < node->inputs.size(); ++i) {
      if (op.reads(i) && (truncates || passes_on || op.is_index(i)))
        sources[node->inputs[i]] = true;
    }
  }
  return sources;
}

template <typename T, typename Differ>
bool any_differ(const ArrayView& a, const ArrayView& b, const Differ& differ) {
  const ElementsAs<T> first(a), second(b);
  return !std::equal(first.data(), first.data() + a.size(), second.data(), std::not_fn(differ));
}

}  // namespace

std::vector<ModelInput> ModelInput::all_of(const Graph& graph) {
  const std::vector<bool> sources = sources_of_indices(graph);
  std::vector<ModelInput> inputs;
  for (const ValueId id : graph.inputs) {
    const Value& value = graph.values[id];
    const auto declared = value.has_declared_type ? std::optional(value.type.type) : std::nullopt;
    inputs.push_back({value.name, declared, sources[id]});
  }
  return inputs;
}

DType ModelInput::type_for(DType given, bool keeps_float64) const {
  // float64 is NumPy's default, and so seldom intended.
  if (given == DType::kFloat64 && !keeps_float64) given = DType::kFloat32;
  if (!declared) return given;
  // All floats are computed in float32, so float32 input is never narrowed to the declared type.
  return given == DType::kFloat32 && is_float(*declared) ? given : *declared;
}

Array ModelInput::converted_to(DType type, const ArrayView& given) const {
  const Array copy = converted(given, type);
  const auto refuse_for = [&](const std::string& values) {
    refuse("the model takes " + printable(name) + " as " + name_of(type) +
           ", which cannot hold its " + values);
  };
  const auto far_and_other = [](double a, double b) {
    return std::abs(a) > kExactIntegers && a != b;
  };
  if (!is_float(given.type())) {
    if (any_differ<Index>(given, copy, std::not_equal_to()))
      refuse_for(is_float(type) ? "integers beyond 2^24" : "integers");
  } else if (!is_float(type)) {
    if (any_differ<double>(given, copy, std::not_equal_to())) refuse_for("values");
  } else if (has_indices && any_differ<double>(given, copy, far_and_other)) {
    refuse_for("indices beyond 2^24");
  }
  return copy;
}

}  // namespace mxnet::core
