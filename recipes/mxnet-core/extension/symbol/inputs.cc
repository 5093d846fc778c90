// A model's inputs go by their places, since several may have one name.
#include "symbol/passes.h"

namespace mxnet::core::extension {
namespace {

std::vector<std::size_t> variables_of(const Symbol& symbol) {
  std::vector<std::size_t> variables;
  for (std::size_t i = 0; i < symbol.nodes.size(); ++i) {
    if (symbol.nodes[i].is_variable()) variables.push_back(i);
  }
  return variables;
}

}  // namespace

std::set<std::size_t> inputs_at(const Symbol& symbol, const Shape& places) {
  const std::vector<std::size_t> variables = variables_of(symbol);
  std::set<std::size_t> nodes;
  for (const Index place : places) nodes.insert(variables.at(static_cast<std::size_t>(place)));
  return nodes;
}

void number_inputs(Symbol& symbol) {
  std::size_t place = 0;
  for (const std::size_t node : variables_of(symbol))
    symbol.nodes[node].attributes["__core_place__"] = std::to_string(place++);
}

}  // namespace mxnet::core::extension
