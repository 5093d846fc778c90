// The steps that put a model on the core, and take it off again.
#pragma once

#include <set>

#include "formats/symbol.h"

namespace mxnet::core::extension {

/// The attribute of a stock node that came out of a group.
constexpr const char* kOpened = "__core_opened__";

// groups.cc

/// Makes the chosen nodes into groups. Only a group's last node is read from outside it, so groups
/// form no cycle, the arguments keep their order, and a group can go by that node's name.
Symbol grouped(Symbol symbol, const std::vector<bool>& chosen);

/// For each node, the last node of its group. A node joins the group that has all its readers.
std::vector<std::size_t> roots_of(const Symbol& symbol, const std::vector<bool>& chosen);

/// Puts each group's nodes in its place, as kOpened.
Symbol opened(Symbol symbol);

// inputs.cc

/// The nodes of the model's inputs at these places.
std::set<std::size_t> inputs_at(const Symbol& symbol, const Shape& places);

// choice.cc

struct Choice {
  /// Only nodes that are kOpened, and whose types and shapes MXNet has inferred in full.
  bool refit = false;
  /// The places, among the model's inputs, of those that are sparse.
  Shape sparse = {};
  /// Those of the statistics whose BatchNorms have no gradient of their own.
  Shape frozen = {};
  bool gradients = true;
};

/// For each node, why it is left to stock. That is empty where the core gives stock's result.
std::vector<std::string> choose(const Symbol& symbol, const Choice& choice);

/// Removes what MXNet has inferred, which holds for one set of arrays alone, and kOpened.
void drop_notes(SymbolNode& node);

// pins.cc

/// A pinned node that is not chosen gets the stock attributes that mean the same. Where there are
/// none, one that was on the core is chosen after all.
void honour_pins(Symbol& symbol, std::vector<bool>& chosen);

// guards.cc

/// The inputs at these places are known to have grad_req="write", and so need no guard.
void mark_written(Symbol& symbol, const Shape& places);

enum class Guards {
  kForward,  ///< The nodes are kForwardOnly.
  kGradients,
  kShields,  ///< The nodes are kShielded.
};

/// Gives each node of ours the inputs that make up for what MXNet does not tell it.
void add_guards(Symbol& symbol, Guards guards);

/// Gives kEnclosed to the nodes of ours that may have a BatchNorm.
void mark_enclosed(Symbol& symbol);

Symbol without_guards(Symbol symbol);

}  // namespace mxnet::core::extension
