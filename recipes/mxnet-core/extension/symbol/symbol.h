// A whole model as MXNet saves it. lib_api.h's own graph would lose the order of the arguments and
// the versions of auxiliary states, and it recurses once for each node.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace mxnet::core::extension {

/// The operator whose subgraph is a group of stock nodes, which the core runs.
constexpr const char* kModelOp = "_core_model";

struct Entry {
  std::size_t node = 0;
  std::size_t output = 0;
  std::size_t version = 0;
};

struct Symbol;

struct SymbolNode {
  std::string op;
  std::string name;
  RawAttributes attributes = {};
  std::vector<Entry> inputs = {};
  std::vector<std::size_t> control_deps = {};
  std::vector<Symbol> subgraphs = {};

  bool is_variable() const { return op == "null"; }
  bool is_group() const { return op == kModelOp; }
  bool has(const std::string& attribute) const { return attributes.count(attribute) != 0; }

  /// For a single operator of ours, its stock name. Otherwise empty.
  std::string stock_name() const;

  /// The core's operator for a group, for a single operator of ours, or in place of a stock one.
  /// It predicts unless its own attributes say otherwise. Null if the core has none.
  std::unique_ptr<Operator> on_the_core() const;
};

struct Symbol {
  std::vector<SymbolNode> nodes;
  std::vector<Entry> heads;
};

/// MXNet writes each node after those that it reads, and the passes rely on that.
Symbol read_symbol(const std::string& json);
std::string to_json(const Symbol& symbol);

/// Visits what `roots` depend on in MXNet's order, which is also that of a model's arguments.
/// An entry for which `enters` is false is not followed. Each node is visited once.
void depth_first(const Symbol& symbol, const std::vector<Entry>& roots,
                 const std::function<bool(const Entry&)>& enters,
                 const std::function<void(std::size_t)>& visit);

/// In MXNet's order, and without the nodes that no output needs.
Symbol pruned(Symbol symbol);

/// A group's subgraph.
Graph to_graph(const Symbol& symbol);

}  // namespace mxnet::core::extension
