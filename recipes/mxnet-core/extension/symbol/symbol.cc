#include "symbol/symbol.h"

#include <dmlc/json.h>

#include <locale>
#include <sstream>
#include <string_view>
#include <unordered_set>

#include "mode.h"

namespace extension = mxnet::core::extension;

namespace dmlc::json {

template <>
struct Handler<extension::Entry> {
  static void Write(JSONWriter* writer, const extension::Entry& entry) {
    writer->Write(std::vector{entry.node, entry.output, entry.version});
  }

  static void Read(JSONReader* reader, extension::Entry* entry) {
    std::vector<std::size_t> numbers;
    reader->Read(&numbers);
    *entry = {numbers.at(0), numbers.at(1), numbers.at(2)};
  }
};

template <>
struct Handler<extension::Symbol> {
  static void Write(JSONWriter* writer, const extension::Symbol& symbol);
  static void Read(JSONReader* reader, extension::Symbol* symbol);
};

template <>
struct Handler<extension::SymbolNode> {
  static void Write(JSONWriter* writer, const extension::SymbolNode& node) {
    writer->BeginObject();
    writer->WriteObjectKeyValue("op", node.op);
    writer->WriteObjectKeyValue("name", node.name);
    writer->WriteObjectKeyValue("attrs", node.attributes);
    writer->WriteObjectKeyValue("inputs", node.inputs);
    writer->WriteObjectKeyValue("control_deps", node.control_deps);
    writer->WriteObjectKeyValue("subgraphs", node.subgraphs);
    writer->EndObject();
  }

  static void Read(JSONReader* reader, extension::SymbolNode* node) {
    JSONObjectReadHelper fields;
    fields.DeclareField("op", &node->op);
    fields.DeclareField("name", &node->name);
    fields.DeclareOptionalField("attrs", &node->attributes);
    fields.DeclareField("inputs", &node->inputs);
    fields.DeclareOptionalField("control_deps", &node->control_deps);
    fields.DeclareOptionalField("subgraphs", &node->subgraphs);
    fields.ReadAllFields(reader);
  }
};

void Handler<extension::Symbol>::Write(JSONWriter* writer, const extension::Symbol& symbol) {
  std::vector<std::size_t> variables;
  for (std::size_t i = 0; i < symbol.nodes.size(); ++i) {
    if (symbol.nodes[i].is_variable()) variables.push_back(i);
  }
  writer->BeginObject();
  writer->WriteObjectKeyValue("nodes", symbol.nodes);
  writer->WriteObjectKeyValue("arg_nodes", variables);
  writer->WriteObjectKeyValue("heads", symbol.heads);
  writer->EndObject();
}

void Handler<extension::Symbol>::Read(JSONReader* reader, extension::Symbol* symbol) {
  std::vector<std::size_t> derived;
  JSONObjectReadHelper fields;
  fields.DeclareField("nodes", &symbol->nodes);
  fields.DeclareField("heads", &symbol->heads);
  fields.DeclareOptionalField("arg_nodes", &derived);
  fields.DeclareOptionalField("node_row_ptr", &derived);
  fields.ReadAllFields(reader);
}

}  // namespace dmlc::json

namespace mxnet::core::extension {
namespace {

constexpr std::string_view kPrefix = "core_";

}  // namespace

std::string SymbolNode::stock_name() const {
  if (op.rfind(kPrefix, 0) != 0) return "";
  std::string rest = op.substr(kPrefix.size());
  return Catalogue::all().has(rest) ? rest : "";
}

std::unique_ptr<Operator> SymbolNode::on_the_core() const {
  const RawAttributes predicting = signalled(false);
  try {
    if (is_group()) return make_model(to_graph(subgraphs.at(0)), predicting);
    const std::string stock = stock_name();
    return create(Catalogue::all().find(stock.empty() ? op : stock), attributes, predicting);
  } catch (const std::invalid_argument&) {
    return nullptr;
  }
}

Symbol read_symbol(const std::string& json) {
  std::istringstream text(json);
  text.imbue(std::locale::classic());
  Symbol symbol;
  dmlc::JSONReader(&text).Read(&symbol);
  return symbol;
}

std::string to_json(const Symbol& symbol) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  dmlc::JSONWriter(&text).Write(symbol);
  return text.str();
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
  Symbol result;
  std::vector<std::size_t> places(symbol.nodes.size());
  const auto keep = [&](std::size_t old) {
    places[old] = result.nodes.size();
    SymbolNode& node = result.nodes.emplace_back(std::move(symbol.nodes[old]));
    for (Entry& input : node.inputs) input.node = places[input.node];
    for (std::size_t& earlier : node.control_deps) earlier = places[earlier];
  };
  depth_first(symbol, symbol.heads, [](const Entry& /*entry*/) { return true; }, keep);
  result.heads = symbol.heads;
  for (Entry& head : result.heads) head.node = places[head.node];
  return result;
}

Graph to_graph(const Symbol& symbol) {
  const auto values = [](const std::vector<Entry>& entries) {
    std::vector<ValueId> ids;
    ids.reserve(entries.size());
    for (const Entry& entry : entries) ids.push_back(value_of(entry.node, entry.output));
    return ids;
  };
  Graph graph;
  for (const SymbolNode& node : symbol.nodes) {
    if (node.is_variable()) graph.inputs.push_back(value_of(graph.nodes.size()));
    graph.nodes.push_back(
        {node.is_variable() ? "" : node.op, node.attributes, values(node.inputs)});
  }
  graph.outputs = values(symbol.heads);
  return graph;
}

}  // namespace mxnet::core::extension
