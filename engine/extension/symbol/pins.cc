// Applies optimize_for's option `training`. It is stored on each node, so it survives regrouping.
#include "symbol/passes.h"

namespace mxnet::core::extension {
namespace {

bool give_stock_attributes(SymbolNode& node, bool training) {
  if (training && node.op != "Dropout") return false;
  if (training) {
    node.attributes["mode"] = "always";
  } else if (node.op == "BatchNorm") {
    node.attributes["use_global_stats"] = "True";
  } else {
    node.attributes["p"] = "0";
  }
  return true;
}

}  // namespace

void honour_pins(Symbol& symbol, std::vector<bool>& chosen) {
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    SymbolNode& node = symbol.nodes[i];
    if (chosen[i] || !node.has(kPinned)) continue;
    const bool training = node.attributes.at(kPinned) == "True";
    chosen[i] = !give_stock_attributes(node, training) && node.has(kOpened);
    if (!chosen[i]) node.attributes.erase(kPinned);
  }
}

}  // namespace mxnet::core::extension
