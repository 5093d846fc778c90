// Saves a graph as a symbol file and a parameter file.
#pragma once

#include <filesystem>
#include <map>

#include "graph/graph.h"

namespace mxnet::core {

/// Every constant must have its data. `defaults` holds values for some of the inputs. Neither file
/// is replaced until both are written.
void export_model(const Graph& graph, const std::vector<std::string>& unused_inputs,
                  const std::map<std::string, Array>& defaults, const std::filesystem::path& symbol,
                  const std::filesystem::path& params);

}  // namespace mxnet::core
