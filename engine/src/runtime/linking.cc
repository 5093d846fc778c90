#include "runtime/linking.h"

#include <algorithm>
#include <set>

#include "base/call.h"
#include "graph/advice.h"
#include "graph/passes.h"
#include "runtime/control_flow.h"

namespace mxnet::core {
namespace {

class CallersOperator final : public Operator {
 public:
  CallersOperator(const SymbolNode& node, std::size_t outputs, CustomOperator function)
      : inputs_(node.inputs.size()), outputs_(outputs), function_(std::move(function)) {
    for (const auto& [name, value] : node.attributes) {
      if (!is_annotation(name) && !(node.op == "Custom" && name == "op_type"))
        attributes_.emplace(name, value);
    }
  }

  std::size_t input_count() const override { return inputs_; }
  std::size_t output_count() const override { return outputs_; }
  bool is_dynamic() const override { return true; }
  void forward(const Forward& /*call*/) const override { throw std::logic_error("it is dynamic"); }

  // A guess, which the results override.
  DTypes infer_types(const DTypes& /*inputs*/) const override {
    DTypes types(outputs_, DType::kFloat32);
    return types;
  }

  std::vector<Array> compute(const std::vector<ArrayView>& inputs,
                             const Context& /*context*/) const override {
    std::vector<Array> results;
    Call::outside([&] { results = function_(inputs, attributes_); });
    if (results.size() < outputs_)
      refuse("it gave " + std::to_string(results.size()) + " outputs, and the model reads " +
             std::to_string(outputs_));
    for (Array& array : results) {
      check_limits(array.shape());
      if (array.type() != storage_type(array.type())) array = converted(array, DType::kFloat32);
    }
    return results;
  }

 private:
  std::size_t inputs_;
  std::size_t outputs_;
  CustomOperator function_;
  std::map<std::string, std::string> attributes_;
};

class Linker {
 public:
  Linker(const ModelOptions& options, bool bfloat16, std::vector<Description::Node>& nodes)
      : options_(options), bfloat16_(bfloat16), nodes_(nodes) {}

  Graph graph_of(const Symbol& symbol) {
    Graph graph = to_graph(symbol, [&](const SymbolNode& node, std::size_t outputs) {
      return operator_for(node, symbol, outputs);
    });
    graph.bfloat16 = bfloat16_;
    return graph;
  }

  void require_all(const Graph& graph) const {
    if (missing_.empty() || options_.allow_missing_operators) return;
    std::string list;
    for (const auto& [op, node] : missing_)
      list += (list.empty() ? "" : ", ") + printable(op) + " (" + printable(node) + ")";
    std::vector<ValueId> blocked;
    for (const Node& node : graph.nodes) {
      if (blocked_.count(node.op.get()) != 0)
        blocked.insert(blocked.end(), node.outputs.begin(), node.outputs.end());
    }
    refuse("the core lacks these operators: " + list + ". You can pass your own in `operators`" +
           outputs_without(graph, blocked));
  }

 private:
  OperatorPointer operator_for(const SymbolNode& node, const Symbol& owner, std::size_t outputs) {
    const std::string name =
        node.op == "Custom" && node.has("op_type") ? node.attributes.at("op_type") : node.op;
    const std::size_t place = nodes_.size(), faults = faults_;
    nodes_.push_back({node.name, name});
    if (const auto own = options_.operators.find(name); own != options_.operators.end())
      return std::make_shared<CallersOperator>(node, outputs, own->second);
    OperatorPointer op;
    std::string fault = "the core lacks this operator";
    try {
      op = control_flow(node, owner, [this](const Symbol& body) { return graph_of(body); });
      if (!op && Catalogue::all().has(node.op)) op = operator_of(node, owner.numpy_shapes);
    } catch (const std::invalid_argument& error) {
      if (!options_.allow_missing_operators) throw;
      fault = error.what();
    }
    if (!op) {
      ++faults_;
      missing_.emplace(name, node.name);
      nodes_[place].problem = fault;
      op = std::make_shared<CallersOperator>(
          node, outputs,
          [fault](const auto&... /*unread*/) -> std::vector<Array> { refuse(fault); });
    }
    if (faults_ != faults) blocked_.insert(op.get());
    return op;
  }

  const ModelOptions& options_;
  bool bfloat16_;
  std::vector<Description::Node>& nodes_;
  std::map<std::string, std::string> missing_;  ///< The first node of each operator.
  std::size_t faults_ = 0;
  std::set<const Operator*> blocked_;
};

}  // namespace

Graph linked(const Symbol& symbol, const ModelOptions& options, bool bfloat16,
             std::vector<Description::Node>& nodes) {
  Linker linker(options, bfloat16, nodes);
  Graph graph = linker.graph_of(symbol);
  linker.require_all(graph);
  return graph;
}

}  // namespace mxnet::core
