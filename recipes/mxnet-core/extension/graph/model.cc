// The operator that stands for a part of a model.
#include <algorithm>

#include "cache.h"
#include "graph/inference.h"
#include "graph/tape.h"

namespace mxnet::core::extension {
namespace {

Mode mode_from(const RawAttributes& offered) {
  Attributes attributes(offered);
  return Mode(attributes);
}

class Model final : public Operator {
 public:
  Model(std::shared_ptr<const Plan> plan, const RawAttributes& mode, bool recording)
      : plan_(std::move(plan)), mode_(mode_from(mode)) {
    // Made here, on the user's thread, where the operators can see the autograd scope.
    if (recording || plan_->trains || (plan_->follows_mode && mode_.training())) {
      tape_.emplace(plan_->graph, mode);
    }
    if (mode_.known()) replay_mode_ = signalled(false);
  }

  int input_count() const override { return static_cast<int>(plan_->graph.inputs.size()); }
  int output_count() const override { return static_cast<int>(plan_->graph.outputs.size()); }

  bool is_integer(int input) const override {
    return plan_->integers[plan_->graph.inputs[static_cast<std::size_t>(input)]];
  }

  std::vector<int> mutated_inputs() const override {
    std::vector<int> places;
    for (int i = 0; i < input_count(); ++i) {
      if (plan_->mutated[plan_->graph.inputs[static_cast<std::size_t>(i)]]) places.push_back(i);
    }
    return places;
  }

  const Mode* mode() const override { return plan_->follows_mode ? &mode_ : nullptr; }

  void forward(const Forward& call) override {
    if (tape_) {
      tape_->forward(call.inputs, call.draw_seed);
      return tape_->store(call.outputs);
    }
    seeds_.clear();
    const Forward noting_seeds{call.inputs, call.outputs,
                               [&] { return seeds_.emplace_back(call.draw_seed()); }};
    if (!has_shapes_of(call.inputs)) {
      shapes_ = extension::infer_shapes(plan_->graph, plan_->operators, call.inputs);
      kernels_.clear();
    }
    infer(*plan_, shapes_, noting_seeds, kernels_);
  }

  void backward(const Backward& call) override {
    if (tape_) return tape_->backward(call);
    // An executor gave no sign that it would come back, so nothing was kept.
    Tape replay(plan_->graph, replay_mode_);
    std::size_t drawn = 0;
    replay.forward(call.inputs, [&] { return seeds_.at(drawn++); });
    replay.backward(call);
  }

 private:
  bool has_shapes_of(const std::vector<Input>& inputs) const {
    return !shapes_.empty() &&
           std::equal(inputs.begin(), inputs.end(), plan_->graph.inputs.begin(),
                      [&](const Input& input, ValueId id) { return input.shape() == shapes_[id]; });
  }

  std::shared_ptr<const Plan> plan_;
  Mode mode_;
  std::vector<Shape> shapes_;
  KeptKernels kernels_;
  std::optional<Tape> tape_;
  RawAttributes replay_mode_;
  std::vector<std::uint64_t> seeds_;
};

}  // namespace

std::shared_ptr<const Plan> plan_of(const std::string& text, const std::function<Graph()>& read) {
  // Unless a block has static shapes, MXNet makes its operators anew for every call.
  static auto* const plans = new Cache<std::string, Plan>(256);
  return plans->get(text, [&] { return Plan(read()); });
}

std::unique_ptr<Operator> make_model(std::shared_ptr<const Plan> plan, const RawAttributes& mode,
                                     bool recording) {
  return std::make_unique<Model>(std::move(plan), mode, recording);
}

std::unique_ptr<Operator> make_model(Graph graph, const RawAttributes& mode) {
  return make_model(std::make_shared<const Plan>(std::move(graph)), mode, false);
}

}  // namespace mxnet::core::extension
