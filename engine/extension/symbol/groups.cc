#include <algorithm>
#include <map>
#include <unordered_map>

#include "symbol/passes.h"

namespace mxnet::core::extension {
namespace {

SymbolNode group_at(const Symbol& symbol, const std::vector<std::size_t>& roots, std::size_t root,
                    std::size_t outputs) {
  SymbolNode group{kModelOp, symbol.nodes[root].name};
  Symbol& inner = group.subgraphs.emplace_back();
  std::unordered_map<std::size_t, std::size_t> members;
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> variables;
  const auto is_member = [&](const Entry& entry) {
    if (roots[entry.node] == root) return true;
    if (variables.emplace(std::pair(entry.node, entry.output), inner.nodes.size()).second) {
      // MXNet tells the auxiliary states from the arguments by name.
      inner.nodes.push_back({"null", "in" + std::to_string(group.inputs.size())});
      group.inputs.push_back(entry);
    }
    return false;
  };
  depth_first(symbol, {{root}}, is_member, [&](std::size_t node) {
    members[node] = inner.nodes.size();
    for (Entry& input : inner.nodes.emplace_back(symbol.nodes[node]).inputs) {
      input = roots[input.node] == root ? Entry{members.at(input.node), input.output}
                                        : Entry{variables.at({input.node, input.output})};
    }
  });
  for (std::size_t i = 0; i < outputs; ++i) inner.heads.push_back({members.at(root), i});
  return group;
}

}  // namespace

std::vector<std::size_t> roots_of(const Symbol& symbol, const std::vector<bool>& chosen) {
  const std::size_t unread = symbol.nodes.size();
  std::vector<std::size_t> roots(symbol.nodes.size(), unread);
  for (const Entry& head : symbol.heads) roots[head.node] = head.node;
  for (std::size_t node = symbol.nodes.size(); node-- > 0;) {
    if (!chosen[node]) roots[node] = node;
    for (const Entry& input : symbol.nodes[node].inputs) {
      std::size_t& root = roots[input.node];
      const bool joins = chosen[node] && (root == unread || root == roots[node]);
      root = joins ? roots[node] : input.node;
    }
  }
  return roots;
}

Symbol grouped(Symbol symbol, const std::vector<bool>& chosen) {
  const std::vector<std::size_t> roots = roots_of(symbol, chosen);
  std::vector<std::size_t> outputs(symbol.nodes.size(), 1);
  for (SymbolNode& node : symbol.nodes) {
    drop_notes(node);
    for (const Entry& input : node.inputs) {
      outputs[input.node] = std::max(outputs[input.node], input.output + 1);
    }
  }
  for (const Entry& head : symbol.heads) {
    outputs[head.node] = std::max(outputs[head.node], head.output + 1);
  }
  for (std::size_t node = 0; node < roots.size(); ++node) {
    if (!chosen[node] || roots[node] != node) continue;
    symbol.nodes[node] = group_at(symbol, roots, node, outputs[node]);
  }
  return pruned(std::move(symbol));
}

Symbol opened(Symbol symbol) {
  return inlined(std::move(symbol), [](SymbolNode& node) {
    if (!node.is_group()) return false;
    pin_members(node);
    for (SymbolNode& member : node.subgraphs[0].nodes) {
      drop_notes(member);
      member.attributes[kOpened] = "True";
    }
    return true;
  });
}

}  // namespace mxnet::core::extension
