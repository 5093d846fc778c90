#include <algorithm>
#include <set>

#include "bridge.h"
#include "symbol/passes.h"

namespace mxnet::core::extension {
namespace {

// What MXNet has inferred of a value. It infers nothing unless it is given arrays.
struct Facts {
  Index type = kUnknown;
  std::optional<Shape> shape;
};

Shape numbers(const std::string& tuple) {
  return Attributes(RawAttributes{{"tuple", tuple}}).integers("tuple").value_or(Shape());
}

// From "[0,4]" and "[[2,3],None]".
std::vector<Facts> facts_of(const SymbolNode& node) {
  std::vector<Facts> facts;
  // A group of version 1 has these attributes with gaps in them.
  if (node.is_group() || !node.has(MX_STR_DTYPE) || !node.has(MX_STR_SHAPE)) return facts;
  const std::string& shapes = node.attributes.at(MX_STR_SHAPE);
  std::size_t first = 1;
  for (const Index type : numbers(node.attributes.at(MX_STR_DTYPE))) {
    const bool ranked = shapes.at(first) == '[';
    const std::size_t last = shapes.find(ranked ? ']' : 'e', first);
    Facts& one = facts.emplace_back(Facts{type, {}});
    if (ranked) one.shape = numbers(shapes.substr(first, last + 1 - first));
    if (ranked && std::count(one.shape->begin(), one.shape->end(), kUnknown) != 0) one.shape = {};
    first = last + 2;
  }
  return facts;
}

std::string text_of(const SymbolNode& node, const std::string& name, const std::string& otherwise) {
  const auto found = node.attributes.find(name);
  return found == node.attributes.end() || found->second == "None" ? otherwise : found->second;
}

// Whether the node's outputs may be sparse. In doubt they are, and stock runs their readers.
bool gives_sparse(const SymbolNode& node, const std::vector<bool>& sparse) {
  static const std::set<std::string> kAlwaysDense = {"Convolution", "Embedding", "FullyConnected",
                                                     "_contrib_SparseEmbedding"};
  if (node.is_variable()) return numbers(text_of(node, "__storage_type__", "0")).at(0) > 0;
  if (node.op == "cast_storage") return text_of(node, "stype", "default") != "default";
  if (text_of(node, "forward_stype", "default") != "default") return true;
  if (node.op == "dot" && !sparse[node.inputs.at(1).node]) {
    const bool transposed = Attributes(node.attributes).boolean("transpose_a").value_or(false);
    return sparse[node.inputs[0].node] && transposed;
  }
  return kAlwaysDense.count(node.op) == 0 &&
         std::any_of(node.inputs.begin(), node.inputs.end(),
                     [&](const Entry& input) { return sparse[input.node]; });
}

class Chooser {
 public:
  Chooser(const Symbol& symbol, const Choice& choice) : symbol_(symbol), choice_(choice) {
    const std::set<Index> sparse_inputs(choice.sparse.begin(), choice.sparse.end());
    Index input = 0;
    for (const SymbolNode& node : symbol.nodes) {
      facts_.push_back(facts_of(node));
      const bool given_sparse = node.is_variable() && sparse_inputs.count(input++) != 0;
      sparse_.push_back(given_sparse || gives_sparse(node, sparse_));
    }
  }

  // The number of outputs that the core would give the node, or 0 if it cannot run it.
  std::size_t outputs_on_the_core(std::size_t place) const {
    const SymbolNode& node = symbol_.nodes[place];
    if (!Catalogue::all().has(node.op) || !node.control_deps.empty()) return 0;
    if (choice_.refit && !node.has(kOpened)) return 0;
    const std::unique_ptr<Operator> op = node.on_the_core();
    if (!op || static_cast<std::size_t>(op->input_count()) != node.inputs.size()) return 0;
    std::vector<Shape> shapes;
    int number = 0;
    for (const Entry& input : node.inputs) {
      const Facts known = facts(input);
      if (sparse_[input.node] || !fits(known, op->is_integer(number++))) return 0;
      if (known.shape) shapes.push_back(*known.shape);
    }
    if (shapes.size() == node.inputs.size() && !agrees(*op, shapes, place)) return 0;
    return static_cast<std::size_t>(op->output_count());
  }

 private:
  Facts facts(const Entry& entry) const {
    const std::vector<Facts>& all = facts_[entry.node];
    return entry.output < all.size() ? all[entry.output] : Facts();
  }

  bool fits(const Facts& value, bool integer) const {
    if (choice_.refit && (value.type == kUnknown || !value.shape)) return false;
    if (value.shape && value.shape->empty()) return false;
    return value.type == kUnknown || has_type(static_cast<int>(value.type), integer);
  }

  // Whether the core takes these shapes, and makes of them what stock does.
  bool agrees(const Operator& op, std::vector<Shape> inputs, std::size_t node) const {
    try {
      std::size_t output = 0;
      for (const Shape& shape : op.infer_shapes(inputs)) {
        const Facts expected = facts({node, output++});
        if (!fits(expected, false) || expected.shape.value_or(shape) != shape) return false;
      }
      return true;
    } catch (const std::invalid_argument&) {
      return false;
    }
  }

  const Symbol& symbol_;
  const Choice& choice_;
  std::vector<std::vector<Facts>> facts_;
  std::vector<bool> sparse_;
};

}  // namespace

std::vector<bool> choose(const Symbol& symbol, const Choice& choice) {
  const Chooser chooser(symbol, choice);
  const std::size_t count = symbol.nodes.size();
  // How many of each node's outputs are read.
  std::vector<std::size_t> read(count);
  const auto note = [&](const Entry& entry) {
    read[entry.node] = std::max(read[entry.node], entry.output + 1);
  };
  std::vector<bool> chosen(count), head(count), integer(count), awaited(count);
  for (const Entry& entry : symbol.heads) {
    note(entry);
    head[entry.node] = true;
  }
  for (std::size_t i = count; i-- > 0;) {
    const SymbolNode& node = symbol.nodes[i];
    const std::size_t outputs = chooser.outputs_on_the_core(i);
    // A group's outputs are named by number, unless it has only one.
    const bool renamed = head[i] && read[i] > 1;
    chosen[i] = outputs > 0 && read[i] <= outputs && !renamed && !integer[i] && !awaited[i];
    std::for_each(node.inputs.begin(), node.inputs.end(), note);
    for (const std::size_t earlier : node.control_deps) awaited[earlier] = true;
    // Whatever makes an integer input stays outside, even when the types are not known.
    if (node.op == "softmax" && node.inputs.size() > 1) integer[node.inputs[1].node] = true;
    if (!integer[i] || outputs == 0) continue;
    for (const Entry& input : node.inputs) integer[input.node] = true;
  }
  return chosen;
}

void drop_notes(SymbolNode& node) {
  for (const char* note : {MX_STR_DTYPE, MX_STR_SHAPE, kOpened}) node.attributes.erase(note);
}

}  // namespace mxnet::core::extension
