// MXNet tells an extension neither whether a call is for training nor whether a gradient is to be
// added to. Stock operators know both, so extra inputs have them do the work:
//
// - The signal is a stock Dropout of the number 1. It stays 1 only when MXNet predicts.
// - An input that is given twice has two gradients, of which ours makes the second zero. A stock
//   add_n sums them, and it is that operator which writes or adds to the user's array.
#include <algorithm>

#include "bridge.h"
#include "mode.h"
#include "symbol/passes.h"

namespace mxnet::core::extension {
namespace {

bool is_ours(const SymbolNode& node) { return node.is_group() || !node.stock_name().empty(); }

void repeat_inputs(SymbolNode& node, const Operator& op) {
  std::vector<bool> mutated(node.inputs.size());
  for (const int input : op.mutated_inputs()) mutated.at(static_cast<std::size_t>(input)) = true;
  for (std::size_t i = 0; i < mutated.size(); ++i) {
    const Entry input = node.inputs[i];
    if (!mutated[i] && !op.is_integer(static_cast<int>(i))) node.inputs.push_back(input);
  }
}

bool needs_signal(const SymbolNode& node, const Operator& op) {
  return op.mode() != nullptr && !op.mode()->fixed() &&
         !Attributes(node.attributes).boolean("training");
}

}  // namespace

void add_guards(Symbol& symbol, bool gradients) {
  const std::size_t count = symbol.nodes.size();
  symbol.nodes.push_back({"_ones", "_core_one", {{"shape", "(1,)"}, {"dtype", "float32"}}});
  symbol.nodes.push_back({"Dropout", "_core_signal", {{"p", "0.5"}}, {{count}}});
  for (std::size_t i = 0; i < count; ++i) {
    SymbolNode& node = symbol.nodes[i];
    const std::unique_ptr<Operator> op = is_ours(node) ? node.on_the_core() : nullptr;
    if (!op) {
      for (Symbol& body : node.subgraphs) add_guards(body, gradients);
      continue;
    }
    const std::size_t own = node.inputs.size();
    if (gradients) repeat_inputs(node, *op);
    if (needs_signal(node, *op)) {
      node.inputs.push_back({count + 1});
      node.attributes[kSignalled] = "True";
    }
    const std::size_t extra = node.inputs.size() - own;
    if (extra > 0) node.attributes[MX_STR_EXTRA_INPUTS] = std::to_string(extra);
  }
  symbol = pruned(std::move(symbol));
}

Symbol without_guards(Symbol symbol) {
  for (SymbolNode& node : symbol.nodes) {
    if (!is_ours(node)) {
      for (Symbol& body : node.subgraphs) body = without_guards(std::move(body));
      continue;
    }
    const Index extra = Attributes(node.attributes).integer(MX_STR_EXTRA_INPUTS).value_or(0);
    const auto count = static_cast<Index>(node.inputs.size());
    node.inputs.resize(static_cast<std::size_t>(count - std::clamp<Index>(extra, 0, count)));
    node.attributes.erase(MX_STR_EXTRA_INPUTS);
    node.attributes.erase(kSignalled);
  }
  return pruned(std::move(symbol));
}

}  // namespace mxnet::core::extension
