// The passes that partition a symbol into groups for the core, and that undo it.
#pragma once

#include <set>

#include "formats/symbol.h"

namespace mxnet::core::extension {

/// The attribute of an MXNet node that was inlined from a group.
constexpr const char* kOpened = "__core_opened__";

// groups.cc

/// Partitions the chosen nodes into groups. Only a group's last node is read from outside it, so
/// groups form no cycle, the arguments keep their order, and a group can take that node's name.
Symbol grouped(Symbol symbol, const std::vector<bool>& chosen);

/// For each node, the last node of its group. A node joins the group that has all its readers.
std::vector<std::size_t> roots_of(const Symbol& symbol, const std::vector<bool>& chosen);

/// Inlines each group, and marks its nodes with kOpened.
Symbol opened(Symbol symbol);

// inputs.cc

/// The node indices of the model's inputs at these positions.
std::set<std::size_t> inputs_at(const Symbol& symbol, const Shape& places);

// choice.cc

struct Choice {
  /// Choose only nodes with kOpened whose types and shapes MXNet has fully inferred.
  bool refit = false;
  /// The positions of the sparse inputs, among the model's inputs.
  Shape sparse = {};
  /// The positions of the running statistics of BatchNorms whose gamma and beta have no gradient.
  Shape frozen = {};
  bool gradients = true;
};

/// For each node, why it is left to MXNet. Empty where the core gives the same result as MXNet.
std::vector<std::string> choose(const Symbol& symbol, const Choice& choice);

/// Removes what MXNet has inferred, which holds for one set of arrays alone, and kOpened.
void drop_notes(SymbolNode& node);

// pins.cc

/// Translates the pinned mode of each unchosen node into MXNet's equivalent attributes. If there
/// are none, a node that was on the core is chosen after all.
void honour_pins(Symbol& symbol, std::vector<bool>& chosen);

// guards.cc

/// Marks the inputs at these positions as having grad_req="write", so that they need no guard.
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
