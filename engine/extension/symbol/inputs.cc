// Inputs are identified by index, since several may share a name.
#include "symbol/passes.h"

namespace mxnet::core::extension {

std::set<std::size_t> inputs_at(const Symbol& symbol, const Shape& places) {
  std::vector<std::size_t> variables;
  for (std::size_t i = 0; i < symbol.nodes.size(); ++i) {
    if (symbol.nodes[i].is_variable()) variables.push_back(i);
  }
  std::set<std::size_t> nodes;
  for (const Index place : places) nodes.insert(variables.at(static_cast<std::size_t>(place)));
  return nodes;
}

}  // namespace mxnet::core::extension
