// Loads a symbol file and a parameter file as a graph.
#pragma once

#include "formats/symbol.h"
#include "mxnet_core/model.h"

namespace mxnet::core {

struct Imported {
  /// The parameters are its constants.
  Graph graph;
  std::vector<std::string> unused_inputs;
  std::map<std::string, Array> defaults;
  bool has_float64 = false;
  std::vector<std::string> warnings = {};
};

/// `params` is null for a model that has none.
Imported import_model(Source& symbol, Source* params, const ModelOptions& options,
                      const GraphMaker& make_graph);

}  // namespace mxnet::core
