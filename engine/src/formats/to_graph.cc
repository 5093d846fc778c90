#include <algorithm>
#include <map>
#include <set>

#include "formats/symbol.h"

namespace mxnet::core {
namespace {

constexpr std::size_t kMostValues = 4'000'000;

Value variable(const SymbolNode& node, bool numpy_shapes) {
  Attributes notes(node.attributes);
  Value value{node.name, Value::kInput};
  Shape& shape = value.type.shape;
  shape = notes.integers("__shape__").value_or(shape);
  if (!numpy_shapes && shape.empty()) shape = {kAnyRank};
  if (shape != Shape{kAnyRank}) {
    std::replace_if(
        shape.begin(), shape.end(), [&](Index n) { return n < (numpy_shapes ? 0 : 1); }, kUnknown);
  }
  const Index flag = notes.integer("__dtype__").value_or(-1);
  value.has_declared_type = flag >= 0;
  if (flag >= 0) value.type.type = dtype_of_flag(flag);
  return value;
}

}  // namespace

OperatorPointer operator_of(const SymbolNode& node, bool numpy_shapes) {
  const std::string stock = node.stock_name();
  Attributes attributes(node.attributes, numpy_shapes);
  OperatorPointer op = Catalogue::all().find(stock.empty() ? node.op : stock)(attributes);
  // MXNet accepts any attributes on an operator that declares none.
  if (attributes.asked()) attributes.refuse_the_rest();
  require_inputs(*op, node.inputs.size());
  return op;
}

std::string output_name(const SymbolNode& node, std::size_t output, std::size_t count) {
  static const std::map<std::string, std::vector<std::string>> kNamed = {
      {"BatchNorm", {"output", "mean", "var"}},
      {"LayerNorm", {"output", "mean", "std"}},
      {"RNN", {"output", "state_output", "statecell_output"}},
      {"make_loss", {"loss"}},
      {"_npi_concatenate", {"out"}},
      {"_npi_dstack", {"out"}},
      {"_npi_hstack", {"out"}},
      {"_npi_matmul", {"out"}},
      {"_npi_std", {"std"}},
      {"_npi_var", {"var"}},
      {"_contrib_Proposal", {"output", "score"}},
      {"_contrib_MultiProposal", {"output", "score"}},
      {"_contrib_hawkesll", {"output", "out_state"}},
      {"_contrib_MultiBoxTarget", {"loc_target", "loc_mask", "cls_target"}}};
  if (node.is_variable()) return node.name;
  const auto named = kNamed.find(node.op);
  if (named != kNamed.end() && output < named->second.size())
    return node.name + "_" + named->second[output];
  // These have hidden outputs, so MXNet numbers the visible one.
  static const std::set<std::string> kNumbered = {
      "CTCLoss",      "SliceChannel",     "sort",        "_contrib_box_nms", "_linalg_det",
      "_npi_average", "_npi_exponential", "_npi_gumbel", "_npi_logistic",    "_npi_norm",
      "_npi_normal",  "_npi_normal_n",    "_npi_pareto", "_npi_rayleigh",    "_npi_weibull"};
  const bool shows_values = node.has("ret_typ") && node.attributes.at("ret_typ") == "value";
  const bool numbered =
      count > 1 || kNumbered.count(node.op) != 0 || (node.op == "topk" && shows_values);
  return node.name + "_output" + (numbered ? std::to_string(output) : "");
}

Graph to_graph(const Symbol& symbol, const OperatorSource& source) {
  std::vector<std::size_t> read(symbol.nodes.size(), 1);
  const auto note = [&](const Entry& entry) {
    read[entry.node] = std::max(read[entry.node], entry.output + 1);
  };
  for (const SymbolNode& node : symbol.nodes)
    std::for_each(node.inputs.begin(), node.inputs.end(), note);
  std::for_each(symbol.heads.begin(), symbol.heads.end(), note);
  Graph graph;
  graph.numpy_shapes = symbol.numpy_shapes;
  // Node i has the values from firsts[i] up to firsts[i + 1].
  std::vector<ValueId> firsts{0};
  const auto values_of = [&](const std::vector<Entry>& entries) {
    std::vector<ValueId> ids;
    for (const Entry& entry : entries) {
      if (entry.output >= firsts[entry.node + 1] - firsts[entry.node]) {
        refuse(printable(symbol.nodes[entry.node].name) + " has no output " +
               std::to_string(entry.output));
      }
      ids.push_back(firsts[entry.node] + entry.output);
    }
    return ids;
  };
  for (const SymbolNode& node : symbol.nodes) {
    naming((node.is_variable() ? "variable" : printable(node.op)) + " " + printable(node.name),
           [&] {
             if (node.is_variable())
               return graph.inputs.push_back(graph.add(variable(node, symbol.numpy_shapes)));
             OperatorPointer op = source ? source(node, read[firsts.size() - 1])
                                         : operator_of(node, symbol.numpy_shapes);
             const std::size_t count = op->output_count();
             if (graph.values.size() + count > kMostValues) {
               refuse("the nodes have more than " + std::to_string(kMostValues) + " outputs");
             }
             std::vector<ValueId> outputs;
             outputs.reserve(count);
             for (std::size_t i = 0; i < count; ++i)
               outputs.push_back(graph.add({output_name(node, i, count)}));
             graph.nodes.emplace_back(node.name, node.op, std::move(op), values_of(node.inputs),
                                      std::move(outputs));
             graph.nodes.back().attributes = std::make_shared<RawAttributes>(node.attributes);
             if (!node.subgraphs.empty())
               graph.nodes.back().subgraphs = std::make_shared<std::vector<Symbol>>(node.subgraphs);
           });
    firsts.push_back(graph.values.size());
  }
  graph.outputs = values_of(symbol.heads);
  return graph;
}

}  // namespace mxnet::core
