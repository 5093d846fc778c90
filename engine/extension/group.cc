#include "group.h"

#include <mxnet/lib_api.h>

#include <algorithm>
#include <set>

#include "base/parallel.h"
#include "graph/passes.h"
#include "runtime/engine.h"
#include "training/rewrite.h"
#include "training/tape.h"

namespace mxnet::core::extension {
namespace {

Graph graph_of(SymbolNode group) {
  pin_members(group);
  return to_graph(group.subgraphs.at(0));
}

using Graphs = Cache<std::vector<Shape>, Graph>;

// What all the states of one subgraph share.
struct Compiled {
  explicit Compiled(SymbolNode group)
      : graph(graph_of(std::move(group))),
        engine(std::make_unique<Engine>(graph, WeightCache::shared())) {
    for (const Node& node : graph.nodes) {
      follows = follows || node.op->mode() == Mode::kFollows;
      trains = trains || node.op->mode() == Mode::kTrains;
      differentiable = differentiable && node.op->differentiable();
      for (std::size_t i = 0; i < node.inputs.size(); ++i) {
        if (node.op->is_integer(i)) integers.insert(node.inputs[i]);
      }
      for (const std::size_t i : node.op->mutated_inputs()) mutated.insert(node.inputs[i]);
    }
  }

  std::shared_ptr<const Graph> for_a_tape(const std::vector<ArrayView>& inputs) const {
    std::vector<Shape> key{{threading::max_threads()}};
    for (const ArrayView& input : inputs) {
      key.front().push_back(static_cast<Index>(input.type()));
      key.push_back(input.shape());
    }
    return rewritten->get(key, [&] {
      Graph typed = graph;
      for (std::size_t i = 0; i < inputs.size(); ++i)
        typed.values[typed.inputs[i]].type = {inputs[i].shape(), inputs[i].type()};
      infer(typed);
      return training::rewritten(std::move(typed));
    });
  }

  /// The unoptimised graph.
  Graph graph;
  std::unique_ptr<Engine> engine;
  std::unique_ptr<Graphs> rewritten = std::make_unique<Graphs>(32);
  bool follows = false;
  bool trains = false;
  bool differentiable = true;
  std::set<ValueId> integers;
  std::set<ValueId> mutated;
};

using Recorded = std::shared_ptr<training::Tape>;
using Seeds = std::vector<std::uint64_t>;

class Group final : public Operator {
 public:
  Group(std::shared_ptr<const Compiled> compiled, bool recording)
      : compiled_(std::move(compiled)), recording_(recording) {}

  std::size_t input_count() const override { return graph().inputs.size(); }
  std::size_t output_count() const override { return graph().outputs.size(); }
  bool is_integer(std::size_t input) const override {
    return compiled_->integers.count(graph().inputs[input]) != 0;
  }
  Mode mode() const override { return compiled_->follows ? Mode::kFollows : Mode::kNone; }
  bool differentiable() const override { return compiled_->differentiable; }

  std::vector<std::size_t> mutated_inputs() const override {
    std::vector<std::size_t> places;
    for (std::size_t i = 0; i < input_count(); ++i) {
      if (compiled_->mutated.count(graph().inputs[i]) != 0) places.push_back(i);
    }
    return places;
  }

  void forward(const Forward& call) const override {
    if (recording_ || compiled_->trains || trains(mode(), call.context)) return record(call);
    Seeds& seeds = call.saved.emplace<Seeds>();
    const Context noting{false, false,
                         [&] { return seeds.emplace_back(call.context.draw_seed()); }};
    compiled_->engine->plan(types_of(call.inputs))
        ->run(call.inputs, call.outputs, noting, Pool::shared());
  }

  void backward(const Backward& call) const override {
    if (const auto* recorded = std::any_cast<Recorded>(&call.saved))
      return (*recorded)->backward(call);
    // An executor does not announce a backward pass, so nothing was kept. Recompute the forward
    // pass with the same seeds.
    const auto& seeds = std::any_cast<const Seeds&>(call.saved);
    std::size_t drawn = 0;
    training::Tape replay(compiled_->for_a_tape(call.inputs));
    replay.forward(call.inputs, {false, false, [&] { return seeds.at(drawn++); }});
    replay.backward(call);
  }

 private:
  const Graph& graph() const { return compiled_->graph; }

  void record(const Forward& call) const {
    auto* recorded = std::any_cast<Recorded>(&call.saved);
    const std::shared_ptr<const Graph> typed = compiled_->for_a_tape(call.inputs);
    if (recorded == nullptr || &(*recorded)->graph() != typed.get())
      recorded = &call.saved.emplace<Recorded>(std::make_shared<training::Tape>(typed));
    (*recorded)->forward(call.inputs, call.context);
    (*recorded)->store(call.outputs);
  }

  std::shared_ptr<const Compiled> compiled_;
  bool recording_;
};

}  // namespace

OperatorPointer group_of(const RawAttributes& raw, bool recording) {
  // Unless a block has static shapes, MXNet makes its states anew for every call.
  static auto* const known = new Cache<std::string, Compiled>(256);
  const std::string& json = raw.at(MX_STR_SUBGRAPH_SYM_JSON);
  const auto training = raw.find("training");
  const auto compile = [&] { return Compiled({kModelOp, "", raw, {}, {}, {read_symbol(json)}}); };
  return std::make_shared<Group>(training == raw.end()
                                     ? known->get(json, compile)
                                     : known->get(training->second + json, compile),
                                 recording);
}

OperatorPointer group_of(SymbolNode node) {
  return std::make_shared<Group>(std::make_shared<Compiled>(std::move(node)), false);
}

}  // namespace mxnet::core::extension
