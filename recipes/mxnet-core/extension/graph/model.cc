// The operator that stands for a part of a model.
#include <algorithm>
#include <array>

#include "cache.h"
#include "graph/inference.h"
#include "graph/tape.h"
#include "inference/weights.h"
#include "mode.h"

namespace mxnet::core::extension {
namespace {

// Spares reading an input again while MXNet says that it has not been written. MXNet gives no
// array's identity, and a new one may have a freed one's address and count of writes. That takes a
// new operator, which knows nothing yet, unless the weights are a static block's data; the samples
// are for that case.
class KnownInput {
 public:
  std::uint64_t digest(const Input& input, std::size_t version) {
    Samples samples{};
    for (std::size_t i = 0; i < samples.size(); ++i) {
      samples[i] = input.data()[input.size() * static_cast<Index>(i) / Index{samples.size()}];
    }
    const Stamp now{input.data(), input.size(), version, samples};
    // Version 0 is a copy that MXNet made for this call.
    if (now != stamp_ || version == 0) digest_ = inference::digest_of(input.data(), input.size());
    stamp_ = now;
    return digest_;
  }

 private:
  using Samples = std::array<float, 16>;
  using Stamp = std::tuple<const float*, Index, std::size_t, Samples>;

  Stamp stamp_;
  std::uint64_t digest_ = 0;
};

class Model final : public Operator {
 public:
  Model(std::shared_ptr<const Plan> plan, const RawAttributes& mode)
      : plan_(std::move(plan)), known_(plan_->graph.inputs.size()) {
    Attributes attributes(mode);
    const Mode now(attributes);
    // Made here, on the user's thread, where the operators can see the autograd scope.
    if (now.training() || now.recording()) tape_.emplace(plan_->graph, mode);
    if (now.known()) replay_mode_ = {{"training", "False"}};
  }

  int input_count() const override { return static_cast<int>(plan_->graph.inputs.size()); }
  int output_count() const override { return static_cast<int>(plan_->graph.outputs.size()); }

  bool is_integer(int input) const override {
    return plan_->integers[plan_->graph.inputs[static_cast<std::size_t>(input)]];
  }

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
    std::vector<std::optional<std::uint64_t>> digests(known_.size());
    const auto digest_of = [&](std::size_t i) {
      std::optional<std::uint64_t>& digest = digests[i];
      if (!digest) digest = known_[i].digest(call.inputs[i], call.versions[i]);
      return *digest;
    };
    infer(*plan_, shapes_, noting_seeds, digest_of, kernels_);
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
  std::vector<Shape> shapes_;
  std::vector<KnownInput> known_;
  KeptKernels kernels_;
  std::optional<Tape> tape_;
  RawAttributes replay_mode_;
  std::vector<std::uint64_t> seeds_;
};

}  // namespace

std::unique_ptr<Operator> make_model(const std::string& text, const std::function<Graph()>& read,
                                     const RawAttributes& mode) {
  // Unless a block has static shapes, MXNet makes its operators anew for every call.
  static auto* const plans = new Cache<std::string, Plan>(256);
  return std::make_unique<Model>(plans->get(text, [&] { return Plan(read()); }), mode);
}

}  // namespace mxnet::core::extension
