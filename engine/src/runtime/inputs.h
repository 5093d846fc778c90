// Type conversion for an array whose type differs from that of the model's input.
#pragma once

#include "graph/graph.h"

namespace mxnet::core {

struct ModelInput {
  /// In the graph's order.
  static std::vector<ModelInput> all_of(const Graph& graph);

  /// The type that the model is planned for, when it is given this one.
  DType type_for(DType given, bool keeps_float64) const;

  /// Converts to the storage type. Throws if that would change an integer or an index.
  Array converted_to(DType type, const ArrayView& given) const;

  std::string name;
  std::optional<DType> declared;
  /// Whether an index may be computed from it.
  bool has_indices;
};

}  // namespace mxnet::core
