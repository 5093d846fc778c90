// A whole model as MXNet saves it, with its attributes still text.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "formats/source.h"
#include "graph/graph.h"

namespace mxnet::core {

/// The operator whose subgraph is a group of stock nodes, which the core runs.
constexpr const char* kModelOp = "_core_model";

/// The attribute of the variables that Model::save writes: the stamp that its parameter file has.
constexpr const char* kStamp = "__core_stamp__";

struct Entry {
  std::size_t node = 0;
  std::size_t output = 0;
  std::size_t version = 0;
};

struct Symbol;

constexpr int kSavedFormat = 2;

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

  /// Of a node of ours: the extra inputs that the extension has given it.
  void drop_guards();
};

struct Symbol {
  std::vector<SymbolNode> nodes;
  std::vector<Entry> heads;
  /// Of the MXNet that saved it: 10901 is 1.9.1. Up to 0.8 the files do not say.
  int version = 800;
  bool numpy_shapes = false;
  /// The version of Model::save that wrote it, or 0. The passes keep neither this nor the next.
  int saved_format = 0;
  /// From version 2: the inputs in their order, and then those that no output needs.
  std::vector<std::string> saved_inputs = {};
};

// symbol_json.cc

/// The result is `pruned`.
Symbol read_symbol(Source& source);
Symbol read_symbol(std::string_view json);
/// A `file` also says which version of MXNet it follows, and whether it has numpy_shapes.
std::string to_json(const Symbol& symbol, bool file = false);

// symbol.cc

/// Visits what `roots` depend on in MXNet's order, which is also that of a model's arguments.
/// An entry for which `enters` is false is not followed. Each node is visited once.
void depth_first(const Symbol& symbol, const std::vector<Entry>& roots,
                 const std::function<bool(const Entry&)>& enters,
                 const std::function<void(std::size_t)>& visit);

/// In MXNet's order, and without the nodes that no output needs. It refuses a cycle.
Symbol pruned(Symbol symbol);

/// Puts its subgraph's nodes in the place of each node for which `opens`, which may change them.
Symbol inlined(Symbol symbol, const std::function<bool(SymbolNode&)>& opens);

/// Fixes the mode of every node that has one.
void pin_mode(Symbol& symbol, bool training);

/// Version 1 of a group has the mode on the group itself. This moves it to the nodes inside.
void pin_members(SymbolNode& group);

// quantized.cc

/// The same with our operators for quantization, in place of stock's.
Symbol import_quantized(Symbol symbol);

// legacy.cc

/// The same for inference, in the operators of the catalogue. The losses lose their labels.
Symbol upgraded(Symbol symbol);

// to_graph.cc

/// Throws if the catalogue lacks the operator, or it does not take the node's attributes or inputs.
OperatorPointer operator_of(const SymbolNode& node, bool numpy_shapes);

/// The name that MXNet gives an output of the node, which has this many.
std::string output_name(const SymbolNode& node, std::size_t output, std::size_t count);

/// Each variable becomes an input. An error lists all the operators that the catalogue lacks.
Graph to_graph(const Symbol& symbol);

}  // namespace mxnet::core
