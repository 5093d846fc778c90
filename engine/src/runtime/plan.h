// An execution plan: everything that is decided once per set of input shapes. A call only runs its
// actions in order.
#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "base/buffers.h"
#include "kernels/stage/kernel.h"
#include "mxnet_core/model.h"
#include "operators/operator.h"

namespace mxnet::core {

using SlotId = std::size_t;

/// A value in one layout.
struct Slot {
  enum Home { kArena, kInput, kOutput, kConstant };

  Index bytes() const {
    return element_count(type.shape) * (kernels::in_float32(layout.quant)
                                            ? size_of(type.type)
                                            : kernels::element_bytes(layout.quant));
  }

  ArrayType type;
  kernels::Layout layout = {};
  Home home = kArena;
  std::size_t index = 0;  ///< Which input or output, for those homes.
  std::shared_ptr<const void> constant = nullptr;
  /// The slot whose memory it aliases, if it has none of its own.
  std::optional<SlotId> owner = {};
  /// In bytes: within the owner, and after the pass `place`, within the home.
  Index offset = 0;
};

/// A layer's packed weights and bias.
struct Prepared {
  Buffer weights;
  Buffer bias;
};

struct Plan;
struct Action;

/// The state of one call, as the running action sees it.
struct Frame {
  void* at(SlotId id) const;
  /// The current action's inputs and outputs, by index.
  ArrayView input(std::size_t place) const;
  ArrayTarget output(std::size_t place) const;
  const float* floats_in(std::size_t place) const;
  float* floats_out() const;

  const Plan& plan;
  const Context& context;
  const std::vector<ArrayView>& inputs;
  const std::vector<ArrayTarget>& outputs;
  Buffer arena;
  /// For the layers whose parameters are not constants.
  std::vector<Prepared> prepared;
  const Action* action = nullptr;
};

using Run = std::function<void(Frame&)>;

/// A kernel's operands, and the owners of any temporary memory that they point to.
struct Bound {
  kernels::Operands at;
  Prepared kept = {};
  std::vector<const void*> parts = {};
  std::vector<const void*> others = {};
};

using Bind = std::function<Bound(Frame&)>;

struct Action {
  std::string what;  ///< Its operators, such as "Convolution+Activation (winograd)".
  std::string node;  ///< The name of its first node.
  std::vector<SlotId> inputs;
  std::vector<SlotId> outputs;
  Run run;
  /// The index of an input that the output may overwrite in place, if nothing reads it afterwards.
  std::optional<std::size_t> overwrites = {};
  /// The names of the output values. Empty if the action only copies or converts a value.
  std::vector<std::string> names = {};
  /// If these two are set, the action can run in bands of rows of its first input.
  std::shared_ptr<const kernels::Stage> stage = nullptr;
  Bind bind = {};
  /// The actions that this one runs together in bands; see kernels::Bands.
  std::vector<Action> members = {};
  /// Whether all its parallel loops are the core's, with none inside MKL or oneDNN.
  bool own_loops = false;
};

using Observer = std::function<void(const std::string& name, const ArrayView& value)>;

/// What a caller wants to know of the steps of a call.
struct Watch {
  /// Runs `body`, as one step.
  template <typename Body>
  void timing(const std::string& what, const std::string& node, const Body& body) const {
    if (times == nullptr) return body();
    const auto start = std::chrono::steady_clock::now();
    body();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    times->push_back({what, node, taken.count()});
  }

  Observer observer = {};
  std::vector<StepTime>* times = nullptr;
};

/// Immutable, so any number of threads may run it at once.
struct Plan {
  /// The arrays have the `storage_type` of `inputs` and `outputs`.
  void run(const std::vector<ArrayView>& given, const std::vector<ArrayTarget>& results,
           const Context& context, Pool& pool, const Watch& watch = {}) const;

  std::string explain() const;

  std::vector<ArrayType> inputs;
  std::vector<ArrayType> outputs;
  std::vector<Slot> slots;
  std::vector<Action> actions;
  Index arena_bytes = 0;
  /// The size of the constants that were folded for this plan alone.
  Index constant_bytes = 0;
  /// An estimate of its remaining memory, excluding the weights.
  Index other_bytes = 0;
  std::size_t prepared_count = 0;
};

}  // namespace mxnet::core
