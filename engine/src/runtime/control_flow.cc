#include "runtime/control_flow.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/call.h"
#include "graph/passes.h"
#include "runtime/engine.h"

namespace mxnet::core {
namespace {

constexpr Index kMostSteps = 1'000'000;
// For weights that differ between steps or calls.
constexpr Index kLoopCacheMegabytes = 256;

using Places = std::vector<std::size_t>;

Places read_places(Attributes& attributes, const char* name, std::size_t limit) {
  Places places;
  for (const Index place : required(name, attributes.integers(name))) {
    if (places.emplace_back(static_cast<std::size_t>(place)) >= limit)
      refuse(std::string(name) + " has " + std::to_string(place) + ", of " + std::to_string(limit));
  }
  return places;
}

template <typename T>
std::vector<T> picked(const std::vector<T>& all, const Places& places) {
  std::vector<T> some;
  some.reserve(places.size());
  for (const std::size_t place : places) some.push_back(all[place]);
  return some;
}

// A subgraph. Its arguments are numbered as MXNet lists them.
class Body {
 public:
  // `sources` has the node's input for each argument.
  Body(Symbol symbol, const Symbol& owner, Places sources, const GraphMaker& make_graph)
      : sources_(std::move(sources)) {
    std::map<std::string, std::size_t> numbers;
    for (const SymbolNode& node : symbol.nodes) {
      if (node.is_variable() && !numbers.emplace(node.name, numbers.size()).second)
        refuse("a subgraph has two variables named " + printable(node.name));
    }
    if (numbers.size() != sources_.size()) refuse("a subgraph's inputs do not match the node's");
    symbol.version = owner.version;
    symbol.numpy_shapes = owner.numpy_shapes;
    graph_ = make_graph(upgraded(std::move(symbol)));
    for (const ValueId id : graph_.inputs) {
      const auto found = numbers.find(graph_.values[id].name);
      if (found == numbers.end()) refuse("a subgraph lacks " + printable(graph_.values[id].name));
      fed_.push_back(found->second);
    }
    engine_ = std::make_shared<Engine>(graph_, *cache_);
  }

  // Makes constants of the arguments that come from these arrays, unless they are among `changing`.
  void bind(const std::vector<std::optional<Array>>& inputs, const Places& changing) {
    const std::vector<ValueId> all = std::exchange(graph_.inputs, {});
    const Places numbers = std::exchange(fed_, {});
    for (std::size_t i = 0; i < all.size(); ++i) {
      const std::optional<Array>& array = inputs[sources_[numbers[i]]];
      Value& value = graph_.values[all[i]];
      if (array && std::count(changing.begin(), changing.end(), numbers[i]) == 0) {
        value = {value.name, Value::kConstant, {array->shape(), array->type()}, array};
      } else {
        graph_.inputs.push_back(all[i]);
        fed_.push_back(numbers[i]);
      }
    }
    engine_ = std::make_shared<Engine>(graph_, *cache_);
  }

  const Places& sources() const { return sources_; }
  std::size_t output_count() const { return graph_.outputs.size(); }

  bool has(bool (Operator::*property)() const) const {
    return std::any_of(graph_.nodes.begin(), graph_.nodes.end(),
                       [&](const Node& node) { return ((*node.op).*property)(); });
  }

  DTypes types_for(const DTypes& inputs) const {
    return output_types(graph_, picked(picked(inputs, sources_), fed_));
  }

  // It completes the arguments' shapes.
  std::vector<ArrayType> infer(std::vector<ArrayType>& arguments) const {
    const std::vector<ArrayType> given = picked(arguments, fed_);
    const Graph typed = engine_->typed({given.begin(), given.end()});
    for (std::size_t i = 0; i < fed_.size(); ++i)
      arguments[fed_[i]].shape = typed.shape(typed.inputs[i]);
    std::vector<ArrayType> results;
    results.reserve(typed.outputs.size());
    for (const ValueId id : typed.outputs) results.push_back(typed.values[id].type);
    return results;
  }

  std::vector<Array> run(const std::vector<ArrayView>& arguments, const Context& context) const {
    if (Call::should_pause()) Call::pause();
    Arguments given{picked(arguments, fed_), {}};
    for (const ArrayView& array : given.arrays) given.types.push_back(array.type());
    return engine_->run(given, context, Pool::shared()).arrays;
  }

  bool holds(const std::vector<ArrayView>& arguments, const Context& context) const {
    const Array flag = converted(run(arguments, context)[0], DType::kBool);
    if (flag.size() != 1)
      refuse("the condition has shape " + to_string(flag.shape()) + ", expected one value");
    return *bytes_of(flag) != 0;
  }

 private:
  Places sources_;
  Graph graph_;
  Places fed_;  ///< The argument for each of the graph's inputs.
  std::shared_ptr<WeightCache> cache_ = std::make_shared<WeightCache>(kLoopCacheMegabytes);
  std::shared_ptr<Engine> engine_;
};

// What the three operators share.
struct Flow {
  Flow(const SymbolNode& node, Attributes& attributes, std::size_t subgraphs)
      : inputs(node.inputs.size()),
        outputs(
            static_cast<std::size_t>(required("num_outputs", attributes.positive("num_outputs")))) {
    if (node.subgraphs.size() != subgraphs)
      refuse("expected " + std::to_string(subgraphs) + " subgraphs");
  }

  void require_outputs(const Body& body) const {
    if (body.output_count() != outputs) refuse("a subgraph's outputs do not match the node's");
  }

  std::size_t inputs;
  std::size_t outputs;
  std::vector<Body> bodies = {};
};

class FlowOperator : public Operator {
 public:
  explicit FlowOperator(Flow flow) : flow_(std::move(flow)) {}

  std::size_t input_count() const override { return flow_.inputs; }
  std::size_t output_count() const override { return flow_.outputs; }
  bool is_dynamic() const override { return true; }
  DTypes infer_types(const DTypes& inputs) const override { return body().types_for(inputs); }

  bool is_random() const override {
    return std::any_of(flow_.bodies.begin(), flow_.bodies.end(),
                       [](const Body& one) { return one.has(&Operator::is_random); });
  }

  void forward(const Forward& call) const override {
    const std::vector<Array> results = compute(call.inputs, call.context);
    for (std::size_t i = 0; i < results.size(); ++i) convert(results[i], call.outputs[i]);
  }

 protected:
  const Body& body() const { return flow_.bodies.back(); }

  Flow flow_;
};

class Conditional final : public FlowOperator {
 public:
  using FlowOperator::FlowOperator;

  OperatorPointer with_constants(const std::vector<std::optional<Array>>& inputs) const override {
    auto bound = std::make_shared<Conditional>(*this);
    for (Body& one : bound->flow_.bodies) one.bind(inputs, {});
    return bound;
  }

  std::vector<Array> compute(const std::vector<ArrayView>& inputs,
                             const Context& context) const override {
    const Body& test = flow_.bodies[0];
    const Body& branch = flow_.bodies[test.holds(picked(inputs, test.sources()), context) ? 1 : 2];
    return branch.run(picked(inputs, branch.sources()), context);
  }
};

// foreach has `slices`, and while_loop has a condition as its first subgraph. The body's last
// outputs are the next `states`, and the others are stacked.
class Loop final : public FlowOperator {
 public:
  Loop(Flow flow, Places slices, Places states, Index most_steps, bool numpy_shapes)
      : FlowOperator(std::move(flow)),
        slices_(std::move(slices)),
        states_(std::move(states)),
        most_steps_(most_steps),
        numpy_shapes_(numpy_shapes) {
    if (states_.size() > flow_.outputs) refuse("it has more states than outputs");
  }

  bool is_dynamic() const override { return slices_.empty() || body().has(&Operator::is_dynamic); }
  bool completes() const override { return true; }

  OperatorPointer with_constants(const std::vector<std::optional<Array>>& inputs) const override {
    auto bound = std::make_shared<Loop>(*this);
    Places changing = states_;
    changing.insert(changing.end(), slices_.begin(), slices_.end());
    bound->flow_.bodies.back().bind(inputs, changing);
    return bound;
  }

  std::vector<ArrayType> infer(std::vector<ArrayType>& inputs) const override {
    std::vector<ArrayType> arguments = picked(inputs, body().sources());
    const Index steps = steps_for(arguments);
    for (const std::size_t i : slices_) arguments[i].shape = slice_of(arguments[i].shape);
    std::vector<ArrayType> results = body().infer(arguments);
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (Shape& shape = inputs[body().sources()[i]].shape; !is_known(shape))
        shape = arguments[i].shape;
    }
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (i < stacked()) {
        results[i].shape = joined({steps}, results[i].shape);
      } else {
        complete("a new state", results[i].shape, arguments[states_[i - stacked()]].shape);
      }
    }
    return results;
  }

  std::vector<Array> compute(const std::vector<ArrayView>& inputs,
                             const Context& context) const override {
    const std::vector<ArrayView> whole = picked(inputs, body().sources());
    std::vector<ArrayView> arguments = whole, tested = picked(inputs, flow_.bodies[0].sources());
    const Index steps = steps_for(types_of(whole));
    std::vector<Array> stacks, latest;
    for (Index step = 0;
         step < steps && (!slices_.empty() || flow_.bodies[0].holds(tested, context)); ++step) {
      if (step == kMostSteps) refuse("it takes more than " + std::to_string(kMostSteps) + " steps");
      for (const std::size_t i : slices_)
        arguments[i] = {bytes_of(whole[i]) + whole[i].bytes() / steps * step, whole[i].type(),
                        slice_of(whole[i].shape())};
      latest = body().run(arguments, context);
      for (std::size_t i = 0; i < stacked(); ++i) {
        if (step == 0)
          stacks.push_back(zeros({joined({steps}, latest[i].shape()), latest[i].type()}));
        if (joined({steps}, latest[i].shape()) != stacks[i].shape())
          refuse("an output's shape differs between steps");
        convert(latest[i], {bytes_of(stacks[i]) + stacks[i].bytes() / steps * step,
                            stacks[i].type(), latest[i].shape()});
      }
      for (std::size_t i = 0; i < states_.size(); ++i) {
        arguments[states_[i]] = latest[stacked() + i];
        for (std::size_t k = 0; slices_.empty() && k < tested.size(); ++k) {
          if (flow_.bodies[0].sources()[k] == body().sources()[states_[i]])
            tested[k] = latest[stacked() + i];
        }
      }
    }
    if (stacks.size() < stacked()) {
      std::vector<ArrayType> types = types_of(inputs);
      const std::vector<ArrayType> results = infer(types);
      std::transform(results.data(), results.data() + stacked(), std::back_inserter(stacks), zeros);
    }
    for (const std::size_t i : states_)
      stacks.push_back(converted(arguments[i], arguments[i].type()));
    return stacks;
  }

 private:
  std::size_t stacked() const { return flow_.outputs - states_.size(); }
  Shape slice_of(const Shape& data) const { return with_an_axis(without(data, 0), numpy_shapes_); }

  static Array zeros(const ArrayType& type) {
    check_limits(type.shape);
    Array array(storage_type(type.type), type.shape);
    fill(array, 0);
    return array;
  }

  Index steps_for(const std::vector<ArrayType>& arguments) const {
    std::optional<Index> steps;
    for (const std::size_t i : slices_) {
      const Shape& data = arguments[i].shape;
      require_known("data", data);
      if (std::exchange(steps, data[axis_of(0, data)]).value_or(data[0]) != data[0])
        refuse("the data differ in length");
    }
    return steps.value_or(most_steps_);
  }

  Places slices_;
  Places states_;
  Index most_steps_;
  bool numpy_shapes_;
};

}  // namespace

OperatorPointer control_flow(const SymbolNode& node, const Symbol& owner,
                             const GraphMaker& make_graph) {
  if (node.op != "_cond" && node.op != "_while_loop" && node.op != "_foreach") return nullptr;
  Attributes attributes(node.attributes);
  Flow flow(node, attributes, node.op == "_cond" ? 3 : node.op == "_while_loop" ? 2 : 1);
  const auto places = [&](const char* name) { return read_places(attributes, name, flow.inputs); };
  const auto add = [&](const Places& sources) -> const Body& {
    return flow.bodies.emplace_back(node.subgraphs[flow.bodies.size()], owner, sources, make_graph);
  };
  if (node.op == "_foreach") {
    // These give the argument for each of the node's inputs, in order.
    const Places slices = places("in_data_locs"), states = places("in_state_locs"),
                 rest = places("remain_locs");
    Places sources(flow.inputs, flow.inputs);
    std::size_t input = 0;
    for (const Places* some : {&slices, &states, &rest}) {
      for (const std::size_t argument : *some) sources[argument] = input++;
    }
    if (slices.empty() || input != flow.inputs ||
        std::count(sources.begin(), sources.end(), input) != 0)
      refuse("the places of its inputs are not a permutation, with some data");
    flow.require_outputs(add(sources));
    return std::make_shared<Loop>(std::move(flow), slices, states, 0, owner.numpy_shapes);
  }
  add(places("cond_input_locs"));
  if (node.op == "_cond") {
    for (const char* branch : {"then_input_locs", "else_input_locs"})
      flow.require_outputs(add(places(branch)));
    return std::make_shared<Conditional>(std::move(flow));
  }
  flow.require_outputs(add(places("func_input_locs")));
  const Places states =
      read_places(attributes, "func_var_locs", flow.bodies.back().sources().size());
  return std::make_shared<Loop>(std::move(flow), Places(), states,
                                required("max_iterations", attributes.positive("max_iterations")),
                                owner.numpy_shapes);
}

}  // namespace mxnet::core
