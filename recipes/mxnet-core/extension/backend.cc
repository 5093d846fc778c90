// optimize_for(backend="core"): says which nodes the core takes, and runs each group of them.
#include <algorithm>
#include <cstdio>
#include <set>

#include "bridge.h"
#include "graph/graph.h"

namespace mxnet::core::extension {
namespace {

constexpr const char* kModelOp = "_core_model";

// MXNet's answer to "which type", or -1 if it was given no arguments to infer one from.
int type_of(const ext::NodeEntry& entry) {
  const auto types = entry.node->attrs.find(MX_STR_DTYPE);
  if (types == entry.node->attrs.end()) return -1;
  Attributes list(RawAttributes{{"types", types->second}});
  return static_cast<int>(
      list.integers("types").value_or(Shape()).at(static_cast<std::size_t>(entry.entry)));
}

Node bare_node(const ext::Node& node) {
  return {node.op == "null" ? "" : node.op, node.attrs, std::vector<ValueId>(node.inputs.size())};
}

bool is_sparse(const ext::Node& node) {
  const auto storage = node.attrs.find("__storage_type__");
  return storage != node.attrs.end() && storage->second != "0" && storage->second != "-1";
}

// The number of outputs that the core would give the node, or 0 if it cannot run it.
int outputs_on_the_core(const ext::Node& node) {
  std::unique_ptr<Operator> op;
  try {
    op = create(bare_node(node), {{"training", "False"}});
  } catch (const std::invalid_argument&) {
    return 0;
  }
  for (int i = 0; i < op->input_count(); ++i) {
    const ext::NodeEntry& input = node.inputs[static_cast<std::size_t>(i)];
    const int type = type_of(input);
    if ((type != -1 && !has_type(type, op->is_integer(i))) || is_sparse(*input.node)) return 0;
  }
  return op->output_count();
}

void choose_nodes(const ext::Graph& graph, std::vector<int>& ids) {
  std::map<const ext::Node*, int> outputs;
  for (std::size_t i = 0; i < graph.size(); ++i) {
    outputs[graph.getNode(i)] = outputs_on_the_core(*graph.getNode(i));
  }
  // MXNet goes by name, and names need not be unique.
  std::set<std::string> left;
  const auto check_read = [&](const ext::NodeEntry& read) {
    if (read.entry >= outputs[read.node]) left.insert(read.node->name);
  };
  std::for_each(graph.outputs.begin(), graph.outputs.end(), check_read);
  // Whatever makes an integer input stays outside, even when the types are not known.
  std::set<const ext::Node*> integers;
  for (std::size_t i = graph.size(); i-- > 0;) {
    const ext::Node& node = *graph.getNode(i);
    std::for_each(node.inputs.begin(), node.inputs.end(), check_read);
    if (node.op == "softmax" && node.inputs.size() > 1) integers.insert(node.inputs[1].node);
    if (integers.count(&node) == 0) continue;
    left.insert(node.name);
    if (outputs[&node] == 0) continue;
    for (const ext::NodeEntry& input : node.inputs) integers.insert(input.node);
  }
  for (std::size_t i = 0; i < graph.size(); ++i) {
    if (left.count(graph.getNode(i)->name) == 0) ids[i] = -1;  // In any group.
  }
}

Graph read_graph(const std::string& json) {
  const std::unique_ptr<const ext::Graph> source(ext::Graph::fromString(json));
  Graph graph;
  std::map<const ext::Node*, std::size_t> places;
  const auto id = [&](const ext::NodeEntry& entry) {
    return value_of(places.at(entry.node), static_cast<std::size_t>(entry.entry));
  };
  for (std::size_t i = 0; i < source->size(); ++i) {
    const ext::Node& original = *source->getNode(i);
    places[&original] = i;
    Node& node = graph.nodes.emplace_back(bare_node(original));
    std::transform(original.inputs.begin(), original.inputs.end(), node.inputs.begin(), id);
    if (node.op.empty()) graph.inputs.push_back(value_of(i));
  }
  for (const ext::NodeEntry& output : source->outputs) graph.outputs.push_back(id(output));
  return graph;
}

// While it partitions, MXNet does not ask for an extension's message.
ext::MXReturnValue reported(const std::function<void()>& body) {
  try {
    body();
    return ext::MX_SUCCESS;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "optimize_for(backend=\"core\"): %s\n", error.what());
    return ext::MX_FAIL;
  }
}

// The backend's one option, which each group carries as an attribute.
RawAttributes mode_of(const RawAttributes& given) {
  const auto training = given.find("training");
  return training == given.end() ? RawAttributes() : RawAttributes{*training};
}

}  // namespace

void register_backend() {
  ext::Registry<ext::CustomOp>::get()->add(kModelOp).setIsSubgraphOp().setCreateOpState(
      [](const RawAttributes& raw, const ext::MXContext& /*context*/, const RawShapes& /*shapes*/,
         // NOLINTNEXTLINE(performance-unnecessary-value-param): the API's signature
         std::vector<int> /*types*/, ext::CustomStatefulOp** state) {
        return guarded([&] {
          const std::string& json = raw.at(MX_STR_SUBGRAPH_SYM_JSON);
          *state = as_state(make_model(json, [&] { return read_graph(json); }, mode_of(raw)));
        });
      },
      "cpu");
  ext::Registry<ext::CustomPartitioner>::get()
      ->add("core")
      .addStrategy("all", kModelOp)
      .setSupportedOps(
          "all",
          [](const ext::Graph* graph, std::vector<int>* ids, const RawAttributes& options) {
            // lib_api.cc would leak it.
            const std::unique_ptr<const ext::Graph> owned(graph);
            return reported([&] {
              Attributes known(options);
              known.boolean("training");
              known.ignore({"dedup_subgraph"});  // MXNet's own.
              known.refuse_the_rest();
              choose_nodes(*graph, *ids);
            });
          })
      .setReviewSubgraph("all", [](const ext::Graph* group, int /*id*/, bool* accept,
                                   const RawAttributes& options, RawAttributes* attributes) {
        const std::unique_ptr<const ext::Graph> owned(group);
        *accept = true;
        *attributes = mode_of(options);
        return ext::MX_SUCCESS;
      });
}

}  // namespace mxnet::core::extension
