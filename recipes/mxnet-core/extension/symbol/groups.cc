#include <algorithm>
#include <map>
#include <unordered_map>

#include "mode.h"
#include "symbol/passes.h"

namespace mxnet::core::extension {
namespace {

// For each node, the last node of its group. A node joins the group that has all its readers.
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

// Appends the group's nodes, and returns what stands for its outputs.
std::vector<Entry> open_into(Symbol& symbol, SymbolNode group) {
  // Version 1 of the node has the mode on the group.
  const std::optional<bool> training = Attributes(group.attributes).boolean("training");
  Symbol& inner = group.subgraphs.at(0);
  if (training) pin_mode(inner, *training);
  std::vector<Entry> places;
  std::vector<bool> outside;
  const auto moved = [&](const Entry& entry) {
    return outside[entry.node] ? places[entry.node] : Entry{places[entry.node].node, entry.output};
  };
  std::size_t variables = 0;
  for (SymbolNode& node : inner.nodes) {
    outside.push_back(node.is_variable());
    places.push_back(outside.back() ? group.inputs.at(variables++) : Entry{symbol.nodes.size()});
    if (outside.back()) continue;
    std::transform(node.inputs.begin(), node.inputs.end(), node.inputs.begin(), moved);
    drop_notes(node);
    node.attributes[kOpened] = "True";
    symbol.nodes.push_back(std::move(node));
  }
  std::transform(inner.heads.begin(), inner.heads.end(), inner.heads.begin(), moved);
  return inner.heads;
}

}  // namespace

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
  Symbol result;
  std::vector<std::size_t> places;
  std::unordered_map<std::size_t, std::vector<Entry>> outputs_of_groups;
  const auto moved = [&](const Entry& entry) {
    const auto group = outputs_of_groups.find(entry.node);
    return group != outputs_of_groups.end()
               ? group->second.at(entry.output)
               : Entry{places[entry.node], entry.output, entry.version};
  };
  for (SymbolNode& node : symbol.nodes) {
    std::transform(node.inputs.begin(), node.inputs.end(), node.inputs.begin(), moved);
    for (std::size_t& earlier : node.control_deps) earlier = places[earlier];
    if (node.is_group()) {
      outputs_of_groups[places.size()] = open_into(result, std::move(node));
    } else {
      result.nodes.push_back(std::move(node));
    }
    places.push_back(result.nodes.size() - 1);
  }
  for (const Entry& head : symbol.heads) result.heads.push_back(moved(head));
  return pruned(std::move(result));
}

}  // namespace mxnet::core::extension
