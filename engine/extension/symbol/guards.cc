// MXNet tells an extension neither whether a call is for training nor whether a gradient must be
// accumulated. Its own operators know both, so extra inputs ("guards") make them do the work:
//
// - The "signal" is MXNet's Dropout of the number 1. It stays 1 only in inference.
// - An input that is read twice has two gradients, and our node makes the second zero. MXNet's
//   add_n sums them, and it is that operator which writes or adds to the user's array.
// - Where MXNet may sum gradients in place, an input goes through a "shield" instead: MXNet's
//   multiplication by 1. That costs a copy, so it is only for nodes that cannot go back to MXNet.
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
// Only a shield has it.
constexpr const char* kSerialNumber = "__core_shield__";

bool is_ours(const SymbolNode& node) { return node.is_group() || !node.stock_name().empty(); }

std::vector<std::size_t> inputs_with_gradients(const SymbolNode& node, const Operator& op) {
  std::vector<bool> mutated(node.inputs.size());
  for (const std::size_t input : op.mutated_inputs()) mutated.at(input) = true;
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < mutated.size(); ++i) {
    if (!mutated[i] && !op.is_integer(i)) places.push_back(i);
  }
  return places;
}

// Here and in read_inputs_twice, `added` collects nodes that will be appended to the symbol.
void shield_inputs(SymbolNode& node, const Operator& op, const Symbol& symbol,
                   std::vector<SymbolNode>& added) {
  node.attributes[kShielded] = "True";
  for (const std::size_t i : inputs_with_gradients(node, op)) {
    const std::size_t place = symbol.nodes.size() + added.size();
    // The serial number stops MXNet's common subexpression elimination from merging two shields.
    const RawAttributes by_one = {{"scalar", "1"}, {kSerialNumber, std::to_string(place)}};
    added.push_back(
        {"_mul_scalar", "_core_shield" + std::to_string(place), by_one, {node.inputs[i]}});
    node.inputs[i] = {place};
  }
}

void read_inputs_twice(SymbolNode& node, const Operator& op, const Symbol& symbol,
                       std::vector<SymbolNode>& added) {
  // Through a slice: given the input itself, MXNet would forget the shape that it infers for it.
  const RawAttributes one_row = {{"axis", "0"}, {"begin", "0"}, {"end", "1"}};
  for (const std::size_t i : inputs_with_gradients(node, op)) {
    const Entry input = node.inputs[i];
    if (symbol.nodes[input.node].has(kWritten)) continue;
    const std::size_t place = symbol.nodes.size() + added.size();
    added.push_back({"slice_axis", "_core_row" + std::to_string(place), one_row, {input}});
    node.inputs.push_back({place});
  }
}

// Null for MXNet's own nodes, and for an invalid node, which fails later when MXNet creates it.
OperatorPointer our_operator(const SymbolNode& node) {
  try {
    return !is_ours(node) ? nullptr : node.is_group() ? group_of(node) : operator_of(node, false);
  } catch (const std::invalid_argument&) {
    return nullptr;
  }
}

}  // namespace

void mark_written(Symbol& symbol, const Shape& places) {
  for (const std::size_t node : inputs_at(symbol, places))
    symbol.nodes[node].attributes[kWritten] = "True";
}

void add_guards(Symbol& symbol, Guards guards) {
  const bool gradients = guards != Guards::kForward;
  const auto guard_inputs = guards == Guards::kShields ? shield_inputs : read_inputs_twice;
  const std::size_t count = symbol.nodes.size();
  std::vector<SymbolNode> added = {
      {"_ones", "_core_one", {{"shape", "(1,)"}, {"dtype", "float32"}}},
      {"Dropout", "_core_signal", {{"p", "0.5"}}, {{count}}}};
  for (std::size_t i = 0; i < count; ++i) {
    SymbolNode& node = symbol.nodes[i];
    const OperatorPointer op = our_operator(node);
    if (!op) {
      for (Symbol& body : node.subgraphs) add_guards(body, guards);
      continue;
    }
    const std::size_t own = node.inputs.size();
    if (gradients && op->differentiable()) guard_inputs(node, *op, symbol, added);
    node.attributes.erase("__force_mirroring__");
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
    for (Entry& input : node.inputs) {
      if (symbol.nodes[input.node].has(kSerialNumber))
        input = symbol.nodes[input.node].inputs.at(0);
    }
    for (const char* note : {kSignalled, kForwardOnly, kShielded, kEnclosed, kImperative})
      node.attributes.erase(note);
  }
  return pruned(std::move(symbol));
}

}  // namespace mxnet::core::extension
