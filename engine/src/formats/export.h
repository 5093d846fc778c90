// Saves a graph as a symbol file and a parameter file.
#pragma once

#include <filesystem>
#include <map>

#include "formats/params.h"
#include "graph/graph.h"

namespace mxnet::core {

class Exported {
 public:
  /// Every constant must have its data. `defaults` holds values for some of the inputs.
  Exported(const Graph& graph, const std::vector<std::string>& unused_inputs,
           const std::map<std::string, Array>& defaults);

  /// Neither file is replaced until both are written.
  void save(const std::filesystem::path& symbol, const std::filesystem::path& params) const;
  Model::Contents contents() const;

 private:
  std::string symbol_;
  ArrayFile params_;
};

}  // namespace mxnet::core
