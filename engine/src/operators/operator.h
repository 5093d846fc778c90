// One of MXNet's operators, with its attributes parsed. Errors are exceptions.
#pragma once

#include <any>
#include <cstdint>
#include <functional>
#include <vector>

#include "base/elements.h"
#include "operators/roles.h"

namespace mxnet::core {

using Shapes = std::vector<Shape>;
using DTypes = std::vector<DType>;

/// An extent that is yet to be inferred. A shape of unknown rank is the one extent kAnyRank.
constexpr Index kUnknown = -1;
constexpr Index kAnyRank = -2;

/// How a backward pass goes through a BatchNorm that follows Context::training.
struct Learning {
  bool trains;
  bool moves;  ///< Its statistics.
};

/// What the caller tells every operator of a call.
struct Context {
  bool training = false;
  /// Whether a BatchNorm that follows `training` may move its statistics in the forward pass.
  bool moves_statistics = false;
  std::function<std::uint64_t()> draw_seed = {};
  /// Whether the `mutated_inputs` are the caller's to change. A model's are shared by its threads.
  bool mutates = false;
  /// Whether a backward pass is expected, for which an operator may keep much.
  bool records = false;
  /// By the address of the moving mean. Empty unless a backward pass may write the statistics.
  std::function<Learning(const void*)> learning = {};
};

/// The arrays have their `held` types, and shapes that the operator has inferred.
struct Forward {
  std::vector<ArrayView> inputs;
  std::vector<ArrayTarget> outputs;
  const Context& context;
  /// For what the backward pass needs beside the inputs and outputs.
  std::any& saved;
};

struct Backward {
  std::vector<Input> grad_outputs;
  std::vector<ArrayView> inputs;
  std::vector<ArrayView> outputs;
  std::vector<ArrayTarget> grad_inputs;
  const Context& context;
  const std::any& saved;
};

enum class Mode {
  kNone,     ///< Training and inference give the same.
  kFollows,  ///< As Context::training says.
  kPredicts,
  kTrains,
};

constexpr bool trains(Mode mode, const Context& context) {
  return mode == Mode::kTrains || (mode == Mode::kFollows && context.training);
}

/// It never changes, so any number of plans and threads may share it.
class Operator {
 public:
  virtual ~Operator() = default;

  virtual std::size_t input_count() const { return 1; }
  virtual std::size_t output_count() const { return 1; }

  /// Whether the input is a learnt parameter, which a model's file should have.
  virtual bool is_weight(std::size_t /*input*/) const { return false; }
  /// Whether the input is integers that have no gradient, in an operator that has one.
  virtual bool is_integer(std::size_t /*input*/) const { return false; }
  /// Whether the input says which elements to take, whatever its type.
  virtual bool is_index(std::size_t input) const { return is_integer(input); }
  /// Whether the input's values matter, and not only its shape and type.
  virtual bool reads(std::size_t /*input*/) const { return true; }
  /// The inputs that `forward` may write to in training.
  virtual std::vector<std::size_t> mutated_inputs() const { return {}; }

  /// In inference.
  virtual Role role() const { return {}; }
  virtual bool is_random() const { return false; }
  virtual Mode mode() const { return Mode::kNone; }

  /// The types that MXNet gives the outputs. By default all inputs and outputs are floats.
  virtual DTypes infer_types(const DTypes& inputs) const;

  /// The shapes of the outputs. The inputs' are known, unless the operator `completes` them.
  virtual Shapes infer_shapes(Shapes& inputs) const { return {inputs[0]}; }
  /// Whether `infer_shapes` needs only the first input's shape, and fills in the others.
  virtual bool completes() const { return false; }

  /// Some output is not empty, unless the operator is `differentiable`.
  virtual void forward(const Forward& call) const = 0;

  /// Whether it has a backward pass, which is for float32.
  virtual bool differentiable() const { return false; }
  virtual void backward(const Backward& call) const;
};

class Differentiable : public Operator {
 public:
  bool differentiable() const override { return true; }
  void backward(const Backward& call) const override = 0;
};

/// An operator that takes any type, and whose outputs have that of its first input.
class TypeKeeping : public Operator {
 public:
  DTypes infer_types(const DTypes& inputs) const override;
};

/// Calls `forward`, unless there is nothing to compute.
void run_forward(const Operator& op, const Forward& call);

bool is_known(const Shape& shape);

/// Fills in what is unknown of an input's shape, and refuses what differs.
void complete(const std::string& name, Shape& given, const Shape& expected);

void require_known(const std::string& name, const Shape& shape);
void require_rank(const std::string& name, const Shape& shape, std::size_t least, std::size_t most);
void require_inputs(const Operator& op, std::size_t given);
void require_float(DType type);

/// The one type of inputs that must agree. Floats of any width do.
DType common_type(const DTypes& types);

/// A negative axis counts from the end.
std::size_t axis_of(Index axis, const Shape& shape);

/// 0, 1, and so on.
Shape all_axes(const Shape& shape);

Shape joined(Shape first, const Shape& second);
Shape without(Shape shape, std::size_t axis);
/// With an extent of 1, which is this axis of the result.
Shape with_axis(Shape shape, Index axis);

/// Outside mx.np_shape(), a result without axes has the shape (1).
Shape with_an_axis(Shape shape, bool numpy_shapes);

/// Throws std::invalid_argument.
[[noreturn]] void refuse(const std::string& reason);

template <typename Void>
auto if_present(const std::vector<BasicArrayView<Void>>& views, std::size_t index) {
  return index < views.size() ? std::optional(views[index].floats()) : std::nullopt;
}

}  // namespace mxnet::core
