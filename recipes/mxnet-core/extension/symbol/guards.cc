// MXNet tells an extension neither whether a call is for training nor whether a gradient is to be
// added to. Stock operators know both, so extra inputs have them do the work:
//
// - The signal is a stock Dropout of the number 1. It stays 1 only when MXNet predicts.
// - An input that is read twice has two gradients, of which ours makes the second zero. A stock
//   add_n sums them, and it is that operator which writes or adds to the user's array.
#include <algorithm>
#include <iterator>

#include "bridge.h"
#include "group.h"
#include "mode.h"
#include "statistics.h"
#include "symbol/passes.h"

namespace mxnet::core::extension {
namespace {

constexpr const char* kWritten = "__core_written__";

bool is_ours(const SymbolNode& node) { return node.is_group() || !node.stock_name().empty(); }

// Through a slice: given the input itself, MXNet would forget the shape that it infers for it.
// The slices are to follow the symbol's nodes.
void read_twice(SymbolNode& node, const Operator& op, const Symbol& symbol,
                std::vector<SymbolNode>& added) {
  const RawAttributes one_row = {{"axis", "0"}, {"begin", "0"}, {"end", "1"}};
  std::vector<bool> mutated(node.inputs.size());
  for (const std::size_t input : op.mutated_inputs()) mutated.at(input) = true;
  for (std::size_t i = 0; i < mutated.size(); ++i) {
    if (mutated[i] || op.is_integer(i) || symbol.nodes[node.inputs[i].node].has(kWritten)) continue;
    const std::size_t place = symbol.nodes.size() + added.size();
    added.push_back({"slice_axis", "_core_row" + std::to_string(place), one_row, {node.inputs[i]}});
    node.inputs.push_back({place});
  }
}

// Null for a stock node, and for one that MXNet will refuse when it makes it.
OperatorPointer our_operator(const SymbolNode& node) {
  try {
    return !is_ours(node) ? nullptr : node.is_group() ? group_of(node) : operator_of(node, false);
  } catch (const std::invalid_argument&) {
    return nullptr;
  }
}

}  // namespace

void mark_written(Symbol& symbol, const Shape& places) {
  std::vector<SymbolNode*> inputs;
  for (SymbolNode& node : symbol.nodes) {
    if (node.is_variable()) inputs.push_back(&node);
  }
  for (const Index place : places)
    inputs.at(static_cast<std::size_t>(place))->attributes[kWritten] = "True";
}

void add_guards(Symbol& symbol, bool gradients) {
  const std::size_t count = symbol.nodes.size();
  std::vector<SymbolNode> added = {
      {"_ones", "_core_one", {{"shape", "(1,)"}, {"dtype", "float32"}}},
      {"Dropout", "_core_signal", {{"p", "0.5"}}, {{count}}}};
  for (std::size_t i = 0; i < count; ++i) {
    SymbolNode& node = symbol.nodes[i];
    const OperatorPointer op = our_operator(node);
    if (!op) {
      for (Symbol& body : node.subgraphs) add_guards(body, gradients);
      continue;
    }
    const std::size_t own = node.inputs.size();
    if (gradients && op->differentiable()) read_twice(node, *op, symbol, added);
    if (!gradients) node.attributes[kForwardOnly] = "True";
    if (op->mode() == Mode::kFollows) {
      node.inputs.push_back({count + 1});
      node.attributes[kSignalled] = "True";
    }
    const std::size_t extra = node.inputs.size() - own;
    if (extra > 0 || gradients) node.attributes[MX_STR_EXTRA_INPUTS] = std::to_string(extra);
  }
  std::move(added.begin(), added.end(), std::back_inserter(symbol.nodes));
  symbol = pruned(std::move(symbol));
}

void mark_enclosed(Symbol& symbol) {
  for (SymbolNode& node : symbol.nodes) {
    if (node.has(kSignalled)) node.attributes[kEnclosed] = "True";
  }
}

Symbol without_guards(Symbol symbol) {
  for (SymbolNode& node : symbol.nodes) {
    if (!is_ours(node)) {
      for (Symbol& body : node.subgraphs) body = without_guards(std::move(body));
      continue;
    }
    node.drop_guards();
    for (const char* note : {kSignalled, kForwardOnly, kEnclosed, kImperative})
      node.attributes.erase(note);
  }
  return pruned(std::move(symbol));
}

}  // namespace mxnet::core::extension
