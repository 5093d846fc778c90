// NAME-symbol.json, through the JSON parser that MXNet itself reads it with.
#include <dmlc/json.h>

#include <locale>
#include <sstream>

#include "formats/escapes.h"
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
struct Notes {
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
  if (file) writer->WriteObjectKeyValue("attrs", Notes{symbol});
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
  explicit SymbolReader(std::istream& text) : text_(text), json_(&text) {}

  Symbol symbol(int depth) {
    if (depth > kDeepest)
      refuse("its subgraphs are nested more than " + std::to_string(kDeepest) + " deep");
    Symbol result;
    for_each_key([&](const std::string& key) {
      if (key == "nodes") return for_each_item([&] { result.nodes.push_back(node(depth)); });
      if (key == "heads") return for_each_item([&] { result.heads.push_back(entry()); });
      if (key == "attrs") return for_each_key([&](const std::string& name) { note(name, result); });
      if (key != "arg_nodes" && key != "node_row_ptr") refuse_key(key);
      skip(0);
    });
    if (text_.eof()) refuse("it ends too soon");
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
  template <typename Read>
  void for_each_key(const Read& read) {
    json_.BeginObject();
    for (std::string key; json_.NextObjectItem(&key);) read(key);
  }

  template <typename Read>
  void for_each_item(const Read& read) {
    json_.BeginArray();
    while (json_.NextArrayItem()) read();
  }

  [[noreturn]] static void refuse_key(const std::string& key) {
    refuse("it is not an MXNet symbol: unknown key \"" + printable(key) + "\"");
  }

  void skip(int depth) {
    if (depth > kDeepest)
      refuse("its lists are nested more than " + std::to_string(kDeepest) + " deep");
    const int first = (text_ >> std::ws).peek();
    if (first == '[') return for_each_item([&] { skip(depth + 1); });
    std::string text;
    double number = 0;
    first == '"' ? json_.ReadString(&text) : json_.ReadNumber(&number);
  }

  // An attribute of the whole graph, such as ["int", 10901].
  void note(const std::string& name, Symbol& symbol) {
    const auto read = [&](auto& value) {
      std::pair<std::string, std::decay_t<decltype(value)>> typed;
      json_.Read(&typed);
      value = std::move(typed.second);
    };
    if (name == "mxnet_version") return read(symbol.version);
    if (name == "core_format") return read(symbol.saved_format);
    if (name == "core_inputs") return read(symbol.saved_inputs);
    if (name != "is_np_shape") return skip(0);
    int flag = 0;
    read(flag);
    symbol.numpy_shapes = flag != 0;
  }

  Entry entry() {
    std::vector<std::size_t> numbers;
    json_.Read(&numbers);
    if (numbers.size() < 2 || numbers.size() > 3) refuse("an input is not two or three numbers");
    numbers.resize(3);
    return {numbers[0], numbers[1], numbers[2]};
  }

  SymbolNode node(int depth) {
    if (++nodes_ > kMostNodes) refuse("it has more than " + std::to_string(kMostNodes) + " nodes");
    SymbolNode result;
    const auto attribute = [&](const std::string& name) {
      json_.ReadString(&result.attributes[name]);
    };
    for_each_key([&](const std::string& key) {
      if (key == "op") return json_.ReadString(&result.op);
      if (key == "name") return json_.ReadString(&result.name);
      // MXNet 0.8 has `param`, and before 1.0 there is `attr`.
      if (key == "attrs" || key == "attr" || key == "param") return for_each_key(attribute);
      if (key == "inputs") return for_each_item([&] { result.inputs.push_back(entry()); });
      if (key == "control_deps") return json_.Read(&result.control_deps);
      if (key == "subgraphs") {
        for_each_item([&] { result.subgraphs.push_back(symbol(depth + 1)); });
        lists_no_subgraphs_ = lists_no_subgraphs_ || result.subgraphs.empty();
        return;
      }
      if (key != "backward_source_id") refuse_key(key);
      skip(0);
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

  std::istream& text_;
  dmlc::JSONReader json_;
  std::size_t nodes_ = 0;
  bool lists_no_subgraphs_ = false;
};

// dmlc's message starts with a time and a place in its source, and may end with a stack.
std::string cause_in(std::string message) {
  message.erase(std::min(message.size(), message.find("\nStack trace")));
  const std::size_t place = message.find("Error at ");
  message.erase(0, place != std::string::npos ? place + 9 : message.rfind(": ") + 2);
  message.erase(message.find_last_not_of('\n') + 1);
  std::replace_if(message.begin(), message.end(), [](unsigned char c) { return c > 127; }, '?');
  return printable(message);
}

Symbol parsed(std::istream& text) {
  // An editor on Windows may have added a byte order mark.
  for (const int byte : {0xEF, 0xBB, 0xBF}) {
    if (text.peek() == byte) text.get();
  }
  if (text.peek() == 0xFF || text.peek() == 0xFE) refuse("it is in UTF-16; save it as UTF-8");
  if (text.peek() == 0x12)
    refuse("it holds arrays; pass the symbol file first, and then the parameters");
  if (text.eof()) refuse("it is empty");
  // The parser treats the end of the file as a closing bracket, and reads ahead to quote a line.
  const char* const cut = "the file is truncated, or corrupt at its end";
  try {
    return SymbolReader(text).symbol(0);
  } catch (const dmlc::Error& error) {
    refuse(text.eof() ? cut : "the JSON is corrupt: " + cause_in(error.what()));
  } catch (const std::invalid_argument& error) {
    refuse(text.eof() ? cut : error.what());
  }
}

}  // namespace

Symbol read_symbol(Source& source) {
  Symbol symbol;
  naming(source.name(), [&] {
    if (source.size() > kMostMegabytes << 20)
      refuse("it is over " + std::to_string(kMostMegabytes) + " MB");
    std::string text(static_cast<std::size_t>(source.size()), ' ');
    if (!source.stream().read(text.data(), source.size())) refuse("reading it failed");
    text = with_plain_escapes(std::move(text));
    symbol = parsed(Source(source.name(), text).stream());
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
