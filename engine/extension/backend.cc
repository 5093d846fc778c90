// The backends of optimize_for, and the operator that runs a group: a subgraph that the core
// executes as one node. They are graph passes, since MXNet's partitioner creates cycles, renames
// outputs, and takes quadratic time.
#include <cstring>
#include <map>

#include "bridge.h"
#include "environment.h"
#include "group.h"
#include "mode.h"
#include "symbol/passes.h"

namespace mxnet::core::extension {
namespace {

struct Options {
  explicit Options(RawAttributes given) {
    Attributes attributes(std::move(given));
    attributes.ignore(
        {"dedup_subgraph"});  // MXNet's own. A group never has an input or output twice.
    training = attributes.boolean("training");
    explain = attributes.boolean("explain").value_or(false);
    choice.gradients = attributes.boolean("gradients").value_or(true);
    choice.sparse = attributes.integers("sparse").value_or(Shape());
    choice.frozen = attributes.integers("frozen").value_or(Shape());
    written = attributes.integers("written").value_or(Shape());
    enclosed = attributes.boolean("enclosed").value_or(false);
    attributes.refuse_the_rest();
  }

  std::optional<bool> training;
  /// Whether each node that is left to MXNet gets the attribute kReason.
  bool explain;
  bool enclosed;  ///< See statistics.h.
  Shape written;  ///< The argument of mark_written.
  Choice choice;
};

constexpr const char* kReason = "__core_reason__";

Symbol settled(Symbol symbol, const std::vector<std::string>& objections, const Options& options,
               Guards guards = Guards::kGradients) {
  std::vector<bool> chosen;
  for (const std::string& objection : objections) {
    SymbolNode& node = symbol.nodes[chosen.size()];
    chosen.push_back(objection.empty());
    if (options.explain && !node.is_variable() && !chosen.back())
      node.attributes[kReason] = objection;
  }
  honour_pins(symbol, chosen);
  symbol = grouped(std::move(symbol), chosen);
  add_guards(symbol, options.choice.gradients ? guards : Guards::kForward);
  if (options.enclosed) mark_enclosed(symbol);
  return symbol;
}

// MXNet's operators have no attribute `training`, so a core_ operator that sets it is kept.
void use_stock_operators(Symbol& symbol) {
  for (SymbolNode& node : symbol.nodes) {
    for (Symbol& body : node.subgraphs) use_stock_operators(body);
    const std::string stock = node.stock_name();
    if (stock.empty() || stock == "runtime_info") continue;
    if (Attributes(node.attributes).boolean("training")) continue;
    node.attributes.erase("training");
    node.op = stock;
  }
}

Symbol left_to_stock(Symbol symbol, const Options& options) {
  use_stock_operators(symbol);
  const std::vector<std::string> objections(symbol.nodes.size(),
                                            "the whole model is left to MXNet");
  return settled(std::move(symbol), objections, options, Guards::kShields);
}

Symbol to_stock(Symbol symbol, const Options& options) {
  if (options.training) refuse("the attribute training is not supported");
  return left_to_stock(opened(std::move(symbol)), options);
}

Symbol to_core(Symbol symbol, const Options& options) {
  symbol = opened(std::move(symbol));
  if (options.training) pin_mode(symbol, *options.training);
  if (const char* reason = options.choice.gradients ? why_stock_must_train() : nullptr) {
    warn(std::string("leaves this model to stock MXNet: ") + reason +
         " With the option gradients=False, it predicts on the core.");
    return left_to_stock(std::move(symbol), options);
  }
  const std::vector<std::string> objections = choose(symbol, options.choice);
  return settled(std::move(symbol), objections, options);
}

// A query for mxnet_core_hooks, as a pass because only MXNet's entry points are exported.
Symbol say_why_stock_must_train(Symbol variable, const Options& /*none*/) {
  if (const char* reason = why_stock_must_train())
    variable.nodes.at(0).attributes[kReason] = reason;
  return variable;
}

// MXNet infers no shapes or types inside a group. So once the arrays are known, mxnet_core_hooks
// inlines the groups with this pass, and partitions again with the next.
Symbol open_for_refit(Symbol symbol, const Options& /*none*/) { return opened(std::move(symbol)); }

Symbol refit(Symbol symbol, const Options& options) {
  Choice choice = options.choice;
  choice.refit = true;
  mark_written(symbol, options.written);
  const std::vector<std::string> objections = choose(symbol, choice);
  return settled(std::move(symbol), objections, options);
}

using Pass = Symbol (*)(Symbol, const Options&);

const std::map<std::string, Pass>& passes() {
  static const std::map<std::string, Pass> all = {
      {"core", to_core},
      {"stock", to_stock},
      {"_core_open", open_for_refit},
      {"_core_refit", refit},
      {"_core_why_stock_must_train", say_why_stock_must_train}};
  return all;
}

std::string run_pass(const std::string& name, const std::string& json, RawAttributes given) {
  return to_json(passes().at(name)(without_guards(read_symbol(json)), Options(std::move(given))));
}

}  // namespace

void register_backend() {
  ext::CustomOp& group = ext::Registry<ext::CustomOp>::get()->add(kModelOp).setIsSubgraphOp();
  group.setCreateOpState(
      [](const RawAttributes& raw, const ext::MXContext& /*context*/, const RawShapes& /*shapes*/,
         // NOLINTNEXTLINE(performance-unnecessary-value-param): the API's signature
         std::vector<int> /*types*/, ext::CustomStatefulOp** state) {
        return guarded([&] { *state = as_state(raw, group_of(raw, is_recording())); });
      },
      "cpu");
  // Called only for the backward pass, which may get a sparse gradient from an MXNet node.
  group.setInferSType(
      [](const RawAttributes& /*raw*/, std::vector<int>* /*inputs*/, std::vector<int>* outputs) {
        outputs->assign(outputs->size(), ext::kDefaultStorage);
        return ext::MX_SUCCESS;
      });
  for (const auto& pass : passes()) {
    ext::Registry<ext::CustomPass>::get()->add(pass.first.c_str()).setBody(nullptr);
  }
}

}  // namespace mxnet::core::extension

// Replaces lib_api.cc's version, so that the passes get MXNet's JSON unparsed. They need no arrays.
// NOLINTNEXTLINE(bugprone-reserved-identifier): MXNet looks this name up
int _passCallGraphPass(mxnet::ext::graphPass_t, const char* json, char** out_graph,
                       const char* const* opt_keys, const char* const* opt_vals, int num_opts,
                       const char* pass_name, const char* const*, int, void* const*,
                       const int64_t* const*, const int*, const int*, const size_t*,
                       const char* const*, const int*, const char* const*, int, void* const*,
                       const int64_t* const*, const int*, const int*, const size_t*,
                       const char* const*, const int*, mxnet::ext::nd_malloc_t, const void*) {
  namespace extension = mxnet::core::extension;
  return extension::guarded([&] {
    mxnet::core::RawAttributes options;
    for (int i = 0; i < num_opts; ++i) options[opt_keys[i]] = opt_vals[i];
    *out_graph = strdup(extension::run_pass(pass_name, json, std::move(options)).c_str());
    if (*out_graph == nullptr) throw std::bad_alloc();
  });
}
