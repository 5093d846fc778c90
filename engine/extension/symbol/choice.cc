#include <algorithm>
#include <set>

#include "bridge.h"
#include "symbol/passes.h"

namespace mxnet::core::extension {
namespace {

// What MXNet has inferred of a value. It infers nothing unless it is given arrays.
struct InferredType {
  Index type = kUnknown;
  std::optional<Shape> shape;
};

Shape numbers(const std::string& tuple) {
  return Attributes(RawAttributes{{"tuple", tuple}}).integers("tuple").value_or(Shape());
}

// Parses MXNet's dtype and shape attributes, such as "[0,4]" and "[[2,3],None]".
std::vector<InferredType> facts_of(const SymbolNode& node) {
  std::vector<InferredType> facts;
  // A group of format 1 has incomplete lists in these attributes.
  if (node.is_group() || !node.has(MX_STR_DTYPE) || !node.has(MX_STR_SHAPE)) return facts;
  const std::string& shapes = node.attributes.at(MX_STR_SHAPE);
  std::size_t first = 1;
  for (const Index type : numbers(node.attributes.at(MX_STR_DTYPE))) {
    const bool ranked = shapes.at(first) == '[';
    const std::size_t last = shapes.find(ranked ? ']' : 'e', first);
    InferredType& one = facts.emplace_back(InferredType{type, {}});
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

// Whether the node's outputs may be sparse. If in doubt they are, and MXNet runs their readers.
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

class NodeSelector {
 public:
  NodeSelector(const Symbol& symbol, const Choice& choice)
      : symbol_(symbol), choice_(choice), frozen_(inputs_at(symbol, choice.frozen)) {
    const std::set<std::size_t> given_sparse = inputs_at(symbol, choice.sparse);
    for (const SymbolNode& node : symbol.nodes) {
      facts_.push_back(facts_of(node));
      sparse_.push_back(given_sparse.count(sparse_.size()) != 0 || gives_sparse(node, sparse_));
    }
  }

  // The number of outputs that the core would give the node. It throws the reason if it cannot.
  std::size_t outputs_on_the_core(std::size_t place) const {
    const SymbolNode& node = symbol_.nodes[place];
    if (!node.subgraphs.empty()) refuse("it has subgraphs");
    if (!Catalogue::all().has(node.op)) refuse("the core lacks this operator");
    if (!node.control_deps.empty()) refuse("it waits for another node");
    const OperatorPointer op = operator_of(node, false);
    if (op->is_dynamic()) refuse("a shape depends on the data");
    if (!op->differentiable() && (choice_.gradients || op->mode() != Mode::kNone)) {
      refuse("the core has it for inference only");
    }
    Shapes shapes;
    DTypes types;
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      const InferredType known = facts(node.inputs[i]);
      if (sparse_[node.inputs[i].node]) refuse("an input may be sparse");
      if (frozen_.count(node.inputs[i].node) != 0)
        refuse("it learns statistics, and has no gradient");
      require_fit(known, op->is_integer(i));
      if (known.shape) shapes.push_back(*known.shape);
      if (known.type != kUnknown) types.push_back(dtype_of_flag(known.type));
    }
    if (shapes.size() == node.inputs.size()) compare(op->infer_shapes(shapes), place);
    if (types.size() == node.inputs.size()) compare(op->infer_types(types), place);
    if (choice_.refit && !node.has(kOpened)) refuse("an earlier optimize_for left it to MXNet");
    return op->output_count();
  }

 private:
  InferredType facts(const Entry& entry) const {
    const std::vector<InferredType>& all = facts_[entry.node];
    return entry.output < all.size() ? all[entry.output] : InferredType();
  }

  void require_fit(const InferredType& value, bool integer) const {
    if (choice_.refit && (value.type == kUnknown || !value.shape))
      refuse("a shape depends on the data");
    if (value.shape && value.shape->empty()) refuse("an array has no axes");
    if (value.type == kUnknown) return;
    const DType type = dtype_in_mxnet(static_cast<int>(value.type));
    if (choice_.gradients || integer) require_trainable(type, integer);
  }

  void compare(const Shapes& ours, std::size_t node) const {
    for (std::size_t i = 0; i < ours.size(); ++i) {
      const InferredType expected = facts({node, i});
      require_fit(expected, false);
      if (!is_known(ours[i])) refuse("its shape is inferred from the nodes that read it");
      if (expected.shape.value_or(ours[i]) != ours[i]) refuse("the core would give another shape");
    }
  }

  void compare(const DTypes& ours, std::size_t node) const {
    for (std::size_t i = 0; i < ours.size(); ++i) {
      const Index type = static_cast<Index>(dtype_in_mxnet(static_cast<int>(ours[i]))),
                  expected = facts({node, i}).type;
      if (expected != kUnknown && expected != type) refuse("the core would give another type");
    }
  }

  const Symbol& symbol_;
  const Choice& choice_;
  std::vector<std::vector<InferredType>> facts_;
  std::vector<bool> sparse_;
  std::set<std::size_t> frozen_;
};

// MXNet cannot run a group without inputs, so such a group's constants are left to MXNet and become
// its inputs.
void leave_lone_constants(const Symbol& symbol, std::vector<std::string>& objections) {
  std::vector<bool> chosen, has_input(objections.size());
  for (const std::string& objection : objections) chosen.push_back(objection.empty());
  const std::vector<std::size_t> roots = roots_of(symbol, chosen);
  for (std::size_t i = 0; i < roots.size(); ++i) {
    for (const Entry& input : symbol.nodes[i].inputs) {
      if (roots[input.node] != roots[i]) has_input[roots[i]] = true;
    }
  }
  for (std::size_t i = 0; i < roots.size(); ++i) {
    if (chosen[i] && symbol.nodes[i].inputs.empty() && !has_input[roots[i]]) {
      objections[i] = "it is a constant that is not read by just one group";
    }
  }
}

}  // namespace

std::vector<std::string> choose(const Symbol& symbol, const Choice& choice) {
  const NodeSelector chooser(symbol, choice);
  const std::size_t count = symbol.nodes.size();
  // How many of each node's outputs are read.
  std::vector<std::size_t> read(count);
  const auto note = [&](const Entry& entry) {
    read[entry.node] = std::max(read[entry.node], entry.output + 1);
  };
  std::vector<std::string> objections(count);
  std::vector<bool> head(count), integer(count), awaited(count);
  for (const Entry& entry : symbol.heads) {
    note(entry);
    head[entry.node] = true;
  }
  for (std::size_t i = count; i-- > 0;) {
    const SymbolNode& node = symbol.nodes[i];
    std::size_t outputs = 0;
    try {
      if (!node.is_variable()) outputs = chooser.outputs_on_the_core(i);
      objections[i] = outputs == 0 || read[i] > outputs ? "an output that the core lacks is read"
                      : head[i] && read[i] > 1 ? "a group would rename these outputs of the model"
                      : integer[i]             ? "it makes integers, which have no gradient"
                      : awaited[i]             ? "another node waits for it"
                                               : "";
    } catch (const std::invalid_argument& error) {
      objections[i] = error.what();
    }
    std::for_each(node.inputs.begin(), node.inputs.end(), note);
    for (const std::size_t earlier : node.control_deps) awaited[earlier] = true;
    // Whatever makes an integer input stays outside, even when the types are not known.
    if (choice.gradients && node.op == "softmax" && node.inputs.size() > 1)
      integer[node.inputs[1].node] = true;
    if (!integer[i] || outputs == 0) continue;
    for (const Entry& input : node.inputs) integer[input.node] = true;
  }
  leave_lone_constants(symbol, objections);
  return objections;
}

void drop_notes(SymbolNode& node) {
  for (const char* note : {MX_STR_DTYPE, MX_STR_SHAPE, kOpened}) node.attributes.erase(note);
}

}  // namespace mxnet::core::extension
