// From a graph to a model's two files.
#pragma once

#include <filesystem>
#include <map>

#include "graph/graph.h"

namespace mxnet::core {

/// Each constant has its elements. The `defaults` are arrays for some of the inputs.
/// No file is replaced until both are written.
void export_model(const Graph& graph, const std::vector<std::string>& unused_inputs,
                  const std::map<std::string, Array>& defaults, const std::filesystem::path& symbol,
                  const std::filesystem::path& params);

}  // namespace mxnet::core
