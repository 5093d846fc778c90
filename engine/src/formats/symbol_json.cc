// Reads and writes NAME-symbol.json. The writer is MXNet's own, whose parser knows only the escapes
// that this one makes.
#include <dmlc/json.h>

#include <limits>
#include <locale>
#include <sstream>

#include "formats/json_reader.h"
#include "formats/symbol.h"

namespace core = mxnet::core;

namespace dmlc::json {

template <>
struct Handler<core::Entry> {
  static void Write(JSONWriter* writer, const core::Entry& entry) {
    writer->Write(std::vector{entry.node, entry.output, entry.version});
  }
};

// A graph's own attributes, each with its type.
struct GraphAttributes {
  void Save(JSONWriter* writer) const {
    const auto note = [&](const char* name, const char* type, const auto& value) {
      writer->WriteObjectKeyValue(name, std::pair(std::string(type), value));
    };
    writer->BeginObject();
    note("mxnet_version", "int", 10901);
    if (symbol.numpy_shapes) note("is_np_shape", "int", 1);
    if (symbol.saved_format != 0) {
      note("core_format", "int", symbol.saved_format);
      note("core_inputs", "list_str", symbol.saved_inputs);
    }
    writer->EndObject();
  }

  const core::Symbol& symbol;
};

template <>
struct Handler<core::Symbol> {
  static void Write(JSONWriter* writer, const core::Symbol& symbol, bool file = false);
};

template <>
struct Handler<core::SymbolNode> {
  static void Write(JSONWriter* writer, const core::SymbolNode& node) {
    writer->BeginObject();
    writer->WriteObjectKeyValue("op", node.op);
    writer->WriteObjectKeyValue("name", node.name);
    writer->WriteObjectKeyValue("attrs", node.attributes);
    writer->WriteObjectKeyValue("inputs", node.inputs);
    writer->WriteObjectKeyValue("control_deps", node.control_deps);
    writer->WriteObjectKeyValue("subgraphs", node.subgraphs);
    writer->EndObject();
  }
};

void Handler<core::Symbol>::Write(JSONWriter* writer, const core::Symbol& symbol, bool file) {
  std::vector<std::size_t> variables;
  for (std::size_t i = 0; i < symbol.nodes.size(); ++i) {
    if (symbol.nodes[i].is_variable()) variables.push_back(i);
  }
  writer->BeginObject();
  writer->WriteObjectKeyValue("nodes", symbol.nodes);
  writer->WriteObjectKeyValue("arg_nodes", variables);
  writer->WriteObjectKeyValue("heads", symbol.heads);
  if (file) writer->WriteObjectKeyValue("attrs", GraphAttributes{symbol});
  writer->EndObject();
}

}  // namespace dmlc::json

namespace mxnet::core {
namespace {

constexpr Index kMostMegabytes = 256;
constexpr std::size_t kMostNodes = 1'000'000;
constexpr int kDeepest = 8;

class SymbolReader {
 public:
  explicit SymbolReader(std::string_view text) : json_(text) {}

  Symbol symbol(int depth) {
    if (depth > kDeepest)
      refuse("its subgraphs are nested more than " + std::to_string(kDeepest) + " deep");
    Symbol result;
    json_.object([&](const std::string& key) {
      if (key == "nodes") return json_.array([&] { result.nodes.push_back(node(depth)); });
      if (key == "heads") return json_.array([&] { result.heads.push_back(entry()); });
      if (key == "attrs") return json_.object([&](const std::string& name) { note(name, result); });
      if (key != "arg_nodes" && key != "node_row_ptr") refuse_key(key);
      json_.skip(kDeepest);
    });
    if (result.heads.empty()) refuse("it has no outputs, under \"heads\"");
    check_references(result);
    // Format 1 has no version field, but it writes empty subgraph lists, which MXNet never does.
    const int format = result.saved_format == 0 && lists_no_subgraphs_ ? 1 : result.saved_format;
    std::vector<std::string> inputs = std::move(result.saved_inputs);
    result = pruned(std::move(result));
    result.saved_format = format;
    result.saved_inputs = std::move(inputs);
    return result;
  }

 private:
  [[noreturn]] static void refuse_key(const std::string& key) {
    refuse("it is not an MXNet symbol: unknown key \"" + printable(key) + "\"");
  }

  int integer() {
    using Limits = std::numeric_limits<int>;
    return static_cast<int>(json_.integer(Limits::min(), Limits::max()));
  }

  std::size_t index() {
    return static_cast<std::size_t>(json_.integer(0, std::numeric_limits<std::uint32_t>::max()));
  }

  // An attribute of the whole graph is its type and its value, such as ["int", 10901].
  void note(const std::string& name, Symbol& symbol) {
    const auto value = [&](const auto& read) {
      int items = 0;
      json_.array([&] { ++items == 2 ? static_cast<void>(read()) : json_.skip(kDeepest); });
      if (items != 2) refuse("its attribute " + name + " is not a type and a value");
    };
    if (name == "mxnet_version") return value([&] { symbol.version = integer(); });
    if (name == "is_np_shape") return value([&] { symbol.numpy_shapes = integer() != 0; });
    if (name == "core_format") return value([&] { symbol.saved_format = integer(); });
    if (name != "core_inputs") return json_.skip(kDeepest);
    value([&] { json_.array([&] { symbol.saved_inputs.push_back(json_.string()); }); });
  }

  Entry entry() {
    std::vector<std::size_t> numbers;
    const auto wrong = [] { refuse("an input is not two or three numbers"); };
    json_.array([&] { numbers.size() < 3 ? numbers.push_back(index()) : wrong(); });
    if (numbers.size() < 2) wrong();
    numbers.resize(3);
    return {numbers[0], numbers[1], numbers[2]};
  }

  SymbolNode node(int depth) {
    if (++nodes_ > kMostNodes) refuse("it has more than " + std::to_string(kMostNodes) + " nodes");
    SymbolNode result;
    const auto attribute = [&](const std::string& name) {
      result.attributes[name] = json_.string();
    };
    json_.object([&](const std::string& key) {
      if (key == "op" || key == "name") {
        (key == "op" ? result.op : result.name) = json_.string();
        return;
      }
      // MXNet 0.8 has `param`, and before 1.0 there is `attr`.
      if (key == "attrs" || key == "attr" || key == "param") return json_.object(attribute);
      if (key == "inputs") return json_.array([&] { result.inputs.push_back(entry()); });
      if (key == "control_deps")
        return json_.array([&] { result.control_deps.push_back(index()); });
      if (key == "subgraphs") {
        json_.array([&] { result.subgraphs.push_back(symbol(depth + 1)); });
        lists_no_subgraphs_ = lists_no_subgraphs_ || result.subgraphs.empty();
        return;
      }
      if (key != "backward_source_id") refuse_key(key);
      json_.skip(kDeepest);
    });
    if (result.op.empty()) refuse("the node " + printable(result.name) + " has no \"op\"");
    return result;
  }

  static void check_references(const Symbol& symbol) {
    const auto check = [&](const std::string& reader, std::size_t node) {
      if (node < symbol.nodes.size()) return;
      refuse(printable(reader) + " reads node " + std::to_string(node) + ", and there are " +
             std::to_string(symbol.nodes.size()));
    };
    for (const SymbolNode& node : symbol.nodes) {
      for (const Entry& input : node.inputs) check(node.name, input.node);
      for (const std::size_t earlier : node.control_deps) check(node.name, earlier);
    }
    for (const Entry& head : symbol.heads) check("an output", head.node);
  }

  JsonReader json_;
  std::size_t nodes_ = 0;
  bool lists_no_subgraphs_ = false;
};

Symbol parsed(std::string_view text) {
  // An editor on Windows may have added a byte order mark.
  if (text.substr(0, 3) == "\xEF\xBB\xBF") text.remove_prefix(3);
  if (text.empty()) refuse("it is empty");
  refuse_lfs_pointer(text);
  if (text[0] == '\xFF' || text[0] == '\xFE') refuse("it is in UTF-16; save it as UTF-8");
  if (text[0] == 0x12)
    refuse("it holds arrays; pass the symbol file first, and then the parameters");
  return SymbolReader(text).symbol(0);
}

}  // namespace

Symbol read_symbol(Source& source) {
  Symbol symbol;
  naming(source.name(), [&] {
    if (source.size() > kMostMegabytes << 20)
      refuse("it is over " + std::to_string(kMostMegabytes) + " MB");
    std::string text(static_cast<std::size_t>(source.size()), ' ');
    if (!source.stream().read(text.data(), source.size())) refuse("reading it failed");
    symbol = parsed(text);
  });
  return symbol;
}

Symbol read_symbol(std::string_view json) {
  Source source("the symbol", json);
  return read_symbol(source);
}

std::string to_json(const Symbol& symbol, bool file) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  dmlc::JSONWriter writer(&text);
  dmlc::json::Handler<Symbol>::Write(&writer, symbol, file);
  return text.str();
}

}  // namespace mxnet::core
