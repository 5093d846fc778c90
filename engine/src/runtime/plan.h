// All that is decided once for one set of input shapes. A call only walks the actions.
#pragma once

#include <functional>
#include <string>

#include "base/buffers.h"
#include "kernels/stage/kernel.h"
#include "operators/operator.h"

namespace mxnet::core {

using SlotId = std::size_t;

/// A value in one layout.
struct Slot {
  enum Home { kArena, kInput, kOutput, kConstant };

  Index bytes() const {
    return element_count(type.shape) * (kernels::in_bytes(layout.quant) ? 1 : size_of(type.type));
  }

  ArrayType type;
  kernels::Layout layout = {};
  Home home = kArena;
  std::size_t index = 0;  ///< Of the input or output.
  std::shared_ptr<const void> constant = nullptr;
  /// The slot in whose memory it lies, if it has none of its own.
  std::optional<SlotId> owner = {};
  /// In bytes: within the owner, and after the pass `place`, within the home.
  Index offset = 0;
};

/// A layer's parameters as its kernel takes them.
struct Prepared {
  Buffer weights;
  Buffer bias;
};

struct Plan;
struct Action;

/// What one call has of its own, as the running action sees it.
struct Frame {
  void* at(SlotId id) const;
  /// The action's inputs and outputs, by place.
  ArrayView input(std::size_t place) const;
  ArrayTarget output(std::size_t place) const;
  const float* floats_in(std::size_t place) const;
  float* floats_out() const;

  const Plan& plan;
  const Context& context;
  const std::vector<ArrayView>& inputs;
  const std::vector<ArrayTarget>& outputs;
  Buffer arena;
  /// For the layers whose parameters are no constants.
  std::vector<Prepared> prepared;
  const Action* action = nullptr;
};

using Run = std::function<void(Frame&)>;

/// A kernel's operands, and the memory of those that were made for this call.
struct Bound {
  kernels::Operands at;
  Prepared kept = {};
  std::vector<const void*> parts = {};
};

using Bind = std::function<Bound(Frame&)>;

struct Action {
  std::string what;  ///< Its operators, such as "Convolution+Activation (winograd)".
  std::string node;  ///< The name of the first.
  std::vector<SlotId> inputs;
  std::vector<SlotId> outputs;
  Run run;
  /// The place of an input whose memory the output may take, if nothing reads it afterwards.
  std::optional<std::size_t> overwrites = {};
  /// Those of the outputs' values. Empty if the action only moves a value.
  std::vector<std::string> names = {};
  /// With these two it can run in bands, on its first input.
  std::shared_ptr<const kernels::Stage> stage = nullptr;
  Bind bind = {};
  /// Those that it runs in bands.
  std::vector<Action> members = {};
  /// Whether it leaves no loop over threads to MKL or oneDNN.
  bool own_loops = false;
};

using Observer = std::function<void(const std::string& name, const ArrayView& value)>;

/// It never changes, so any number of threads may run it at once.
struct Plan {
  /// The arrays have the `held` types of `inputs` and `outputs`.
  void run(const std::vector<ArrayView>& given, const std::vector<ArrayTarget>& results,
           const Context& context, Pool& pool, const Observer& observer = {}) const;

  std::string explain() const;

  std::vector<ArrayType> inputs;
  std::vector<ArrayType> outputs;
  std::vector<Slot> slots;
  std::vector<Action> actions;
  Index arena_bytes = 0;
  /// Of the constants that were computed for this plan alone.
  Index constant_bytes = 0;
  /// An estimate of all else that it holds, but for the weights.
  Index other_bytes = 0;
  std::size_t prepared_count = 0;
};

}  // namespace mxnet::core
