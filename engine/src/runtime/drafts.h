// How `lay_out` makes an action of each kind of step. Each has a file of its own.
#pragma once

#include <map>
#include <tuple>

#include "runtime/actions.h"
#include "runtime/slots.h"

namespace mxnet::core {

/// An Action without its names and outputs.
struct Draft {
  /// Runs the kernel on the operands that `binding` gives.
  void use(const kernels::Kernel& kernel, Bind binding) {
    layout = kernel.out;
    stage = kernel.stage;
    bind = std::move(binding);
    run = actions::kernel(kernel, bind);
  }

  std::vector<SlotId> inputs = {};
  kernels::Layout layout = {};
  Run run = {};
  std::optional<std::size_t> overwrites = {};
  std::string note = {};
  std::shared_ptr<const kernels::Stage> stage = nullptr;
  Bind bind = {};
  bool own_loops = false;  ///< As Action::own_loops. A stage always has them.
};

/// The steps that have packed weights.
class LayerDrafts {
 public:
  LayerDrafts(const Graph& graph, Weights& weights, Slots& slots, Plan& plan)
      : graph_(graph), weights_(weights), slots_(slots), plan_(plan) {}

  Draft layer(const Step& step);

  /// Has a step write bfloat16 if all its readers would round the value to that anyway. Otherwise
  /// several such readers share one rounded copy. Neither changes a result.
  void round_early(std::vector<Step>& steps);

  /// For an RNN, unless the operator is faster by itself.
  std::optional<Draft> recurrent(const Node& node);

 private:
  kernels::Fusion precision_of(const Node& node);
  /// Whether the step is a convolution whose kernel can take its data as bfloat16.
  bool reads_bfloat16(const Step& step);
  kernels::Fusion fusion_of(const Step& step);
  kernels::Kernel kernel_for(const Node& node, const kernels::Fusion& fusion,
                             kernels::Layout given);

  /// Gives the layer's packed weights and its bias. If those may change, it appends the first
  /// `count` parameters of the layer, and those of `norm`, to `inputs`.
  actions::Prepare parameters(const Node& node, std::size_t count, const Node* norm, Index filters,
                              const Packing& packing, std::vector<SlotId>& inputs);

  const Graph& graph_;
  Weights& weights_;
  Slots& slots_;
  Plan& plan_;
  std::map<std::tuple<std::vector<SlotId>, const Operator*, Shape>,
           std::shared_ptr<actions::Preparation>>
      preparations_;
};

/// The step's formula, as an action of its own.
Draft formula_draft(const Graph& graph, Slots& slots, const Step& step);

/// Adds the step's formula to the draft of the nodes before it, which has a stage.
void append_formula(const Graph& graph, Slots& slots, const Step& step, Draft& draft);

/// One output of a kView step. Null if that needs no copy; the output is then defined already.
std::optional<Draft> view_draft(const Graph& graph, Slots& slots, const Step& step,
                                std::size_t output);

}  // namespace mxnet::core
