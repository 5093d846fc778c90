// A whole model as MXNet saves it, with its attributes still text.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "formats/source.h"
#include "graph/graph.h"

namespace mxnet::core {

/// The operator for a group: a subgraph of MXNet nodes that the core runs as one node.
constexpr const char* kModelOp = "_core_model";

/// The variable attribute in which Model::save records the stamp of the matching parameter file.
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

  /// For a core_X operator, MXNet's name X. Otherwise empty.
  std::string stock_name() const;

  /// Removes the extra inputs that the extension added; see extension/symbol/guards.cc.
  void drop_guards();
};

struct Symbol {
  std::vector<SymbolNode> nodes;
  std::vector<Entry> heads;
  /// The MXNet version that saved it: 10901 is 1.9.1. Files up to 0.8 do not record one.
  int version = 800;
  bool numpy_shapes = false;
  /// The format version of Model::save, or 0. Passes drop this field and the next.
  int saved_format = 0;
  /// Since format 2: the inputs in order, followed by the unused ones.
  std::vector<std::string> saved_inputs = {};
};

// symbol_json.cc

/// The result is `pruned`.
Symbol read_symbol(Source& source);
Symbol read_symbol(std::string_view json);
/// With `file`, it also records the MXNet version and numpy_shapes.
std::string to_json(const Symbol& symbol, bool file = false);

// symbol.cc

/// Visits each dependency of `roots` once, in MXNet's post-order, which is also the order of a
/// model's arguments. It does not follow an entry for which `enters` is false.
void depth_first(const Symbol& symbol, const std::vector<Entry>& roots,
                 const std::function<bool(const Entry&)>& enters,
                 const std::function<void(std::size_t)>& visit);

/// Sorts the nodes in MXNet's order and removes dead ones. Throws on a cycle.
Symbol pruned(Symbol symbol);

/// Inlines the subgraph of each node for which `opens` returns true. `opens` may modify the node.
Symbol inlined(Symbol symbol, const std::function<bool(SymbolNode&)>& opens);

/// Pins every node that depends on the mode to training or to inference.
void pin_mode(Symbol& symbol, bool training);

/// Format 1 stores the training mode on the group node. This moves it to the nodes inside.
void pin_members(SymbolNode& group);

// quantized.cc

/// Replaces MXNet's quantized operators with the core's.
Symbol import_quantized(Symbol symbol);

// legacy.cc

/// Rewrites the symbol for inference, with the catalogue's operators. Losses drop their labels.
Symbol upgraded(Symbol symbol);

// to_graph.cc

/// Throws if the operator is unknown, or rejects the node's attributes or input count.
OperatorPointer operator_of(const SymbolNode& node, bool numpy_shapes);

/// MXNet's name for an output of a node that has `count` outputs.
std::string output_name(const SymbolNode& node, std::size_t output, std::size_t count);

/// Gives a node's operator. The number says how many of its outputs there must be at least.
using OperatorSource = std::function<OperatorPointer(const SymbolNode&, std::size_t)>;
using GraphMaker = std::function<Graph(const Symbol&)>;

/// Each variable becomes an input. By default the operators are the catalogue's.
Graph to_graph(const Symbol& symbol, const OperatorSource& source = {});

}  // namespace mxnet::core
