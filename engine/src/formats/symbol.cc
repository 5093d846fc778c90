#include "formats/symbol.h"

#include <algorithm>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

namespace mxnet::core {
namespace {

// Appends the subgraph's nodes, and returns the entries of its outputs. Its variables map to the
// node's first inputs; any further inputs are the extension's guards.
std::vector<Entry> open_into(Symbol& symbol, SymbolNode outer) {
  Symbol& inner = outer.subgraphs[0];
  std::vector<Entry> places;
  std::vector<bool> outside;
  const auto renumbered = [&](const Entry& entry) {
    return outside[entry.node] ? places[entry.node] : Entry{places[entry.node].node, entry.output};
  };
  std::size_t variables = 0;
  for (SymbolNode& node : inner.nodes) {
    outside.push_back(node.is_variable());
    if (outside.back() && variables == outer.inputs.size()) {
      refuse(printable(outer.name) + " has fewer inputs than its subgraph");
    }
    places.push_back(outside.back() ? outer.inputs[variables++] : Entry{symbol.nodes.size()});
    if (outside.back()) continue;
    std::transform(node.inputs.begin(), node.inputs.end(), node.inputs.begin(), renumbered);
    for (std::size_t& earlier : node.control_deps) earlier = places[earlier].node;
    symbol.nodes.push_back(std::move(node));
  }
  std::transform(inner.heads.begin(), inner.heads.end(), inner.heads.begin(), renumbered);
  return inner.heads;
}

}  // namespace

std::string SymbolNode::stock_name() const {
  constexpr std::string_view kPrefix = "core_";
  if (op.rfind(kPrefix, 0) != 0) return "";
  std::string rest = op.substr(kPrefix.size());
  return Catalogue::all().has(rest) ? rest : "";
}

void SymbolNode::drop_guards() {
  constexpr const char* kCount = "__ext_extra_inputs__";
  const Index extra = Attributes(attributes).integer(kCount).value_or(0);
  const auto count = static_cast<Index>(inputs.size());
  inputs.resize(static_cast<std::size_t>(count - std::clamp<Index>(extra, 0, count)));
  attributes.erase(kCount);
}

void depth_first(const Symbol& symbol, const std::vector<Entry>& roots,
                 const std::function<bool(const Entry&)>& enters,
                 const std::function<void(std::size_t)>& visit) {
  std::unordered_set<std::size_t> seen;
  // Each node on the path, and how many of its inputs have been followed.
  std::vector<std::pair<std::size_t, std::size_t>> path;
  const auto follow = [&](const Entry& entry) {
    if (enters(entry) && seen.insert(entry.node).second) path.emplace_back(entry.node, 0);
  };
  for (const Entry& root : roots) {
    for (follow(root); !path.empty();) {
      const SymbolNode& node = symbol.nodes[path.back().first];
      const std::size_t next = path.back().second++;
      if (next < node.inputs.size()) {
        follow(node.inputs[next]);
      } else if (next - node.inputs.size() < node.control_deps.size()) {
        follow({node.control_deps[next - node.inputs.size()]});
      } else {
        visit(path.back().first);
        path.pop_back();
      }
    }
  }
}

Symbol pruned(Symbol symbol) {
  Symbol result{{}, symbol.heads, symbol.version, symbol.numpy_shapes};
  std::vector<std::optional<std::size_t>> places(symbol.nodes.size());
  const auto place_of = [&](std::size_t old) {
    const std::optional<std::size_t>& place = places[old];
    if (!place) refuse("the node " + printable(result.nodes.back().name) + " depends on itself");
    return *place;
  };
  const auto keep = [&](std::size_t old) {
    SymbolNode& node = result.nodes.emplace_back(std::move(symbol.nodes[old]));
    for (Entry& input : node.inputs) input.node = place_of(input.node);
    for (std::size_t& earlier : node.control_deps) earlier = place_of(earlier);
    places[old] = result.nodes.size() - 1;
  };
  depth_first(symbol, symbol.heads, [](const Entry& /*entry*/) { return true; }, keep);
  for (Entry& head : result.heads) head.node = place_of(head.node);
  return result;
}

Symbol inlined(Symbol symbol, const std::function<bool(SymbolNode&)>& opens) {
  Symbol result{{}, {}, symbol.version, symbol.numpy_shapes};
  std::vector<std::size_t> places;
  std::unordered_map<std::size_t, std::vector<Entry>> outputs_of_opened;
  const auto renumbered = [&](const Entry& entry) {
    const auto found = outputs_of_opened.find(entry.node);
    if (found == outputs_of_opened.end())
      return Entry{places[entry.node], entry.output, entry.version};
    if (entry.output >= found->second.size()) refuse("a subgraph has fewer outputs than are read");
    return found->second[entry.output];
  };
  for (SymbolNode& node : symbol.nodes) {
    std::transform(node.inputs.begin(), node.inputs.end(), node.inputs.begin(), renumbered);
    for (std::size_t& earlier : node.control_deps) earlier = places[earlier];
    if (node.subgraphs.size() == 1 && opens(node)) {
      outputs_of_opened[places.size()] = open_into(result, std::move(node));
    } else {
      result.nodes.push_back(std::move(node));
    }
    places.push_back(result.nodes.size() - 1);
  }
  for (const Entry& head : symbol.heads) result.heads.push_back(renumbered(head));
  return pruned(std::move(result));
}

void pin_mode(Symbol& symbol, bool training) {
  for (SymbolNode& node : symbol.nodes) {
    if (!Catalogue::all().has(node.op)) continue;
    try {
      if (operator_of(node, symbol.numpy_shapes)->mode() == Mode::kNone) continue;
    } catch (const std::invalid_argument&) {
      continue;
    }
    node.attributes[kPinned] = training ? "True" : "False";
  }
}

void pin_members(SymbolNode& group) {
  const std::optional<bool> training = Attributes(group.attributes).boolean("training");
  if (training) pin_mode(group.subgraphs.at(0), *training);
}

}  // namespace mxnet::core
