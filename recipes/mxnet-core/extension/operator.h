// An operator as MXNet sees it, free of lib_api.h. Errors are exceptions.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "attributes.h"
#include "mode.h"
#include "mxnet_core/tensor.h"
#include "roles.h"

namespace mxnet::core::extension {

/// An extent that MXNet has yet to infer. A shape of unknown rank is empty.
constexpr Index kUnknown = -1;

struct Forward {
  std::vector<Input> inputs;
  std::vector<Output> outputs;
  /// Draws from the generator that mx.random.seed seeds.
  std::function<std::uint64_t()> draw_seed;
};

struct Backward {
  std::vector<Input> grad_outputs;
  std::vector<Input> inputs;
  std::vector<Input> outputs;
  std::vector<Output> grad_inputs;
};

/// One node of a graph, or one imperative call. It lives from a forward pass to its backward pass.
class Operator {
 public:
  virtual ~Operator() = default;

  virtual int input_count() const { return 1; }
  virtual int output_count() const { return 1; }
  /// Such an input's view points at int32 values. Its gradient is zero.
  virtual bool is_integer(int /*input*/) const { return false; }
  /// The inputs that `forward` may write to.
  virtual std::vector<int> mutated_inputs() const { return {}; }
  virtual Role role() const { return {}; }
  /// Null if training and inference give the same.
  virtual const Mode* mode() const { return nullptr; }

  /// Completes the shapes of the inputs after the first, and returns those of the outputs.
  virtual std::vector<Shape> infer_shapes(std::vector<Shape>& inputs) const { return {inputs[0]}; }

  virtual void forward(const Forward& call) = 0;
  virtual void backward(const Backward& call) = 0;
};

/// Fills in what is unknown of an input's shape, and refuses what differs.
void complete(const std::string& name, Shape& given, const Shape& expected);

void require_known(const std::string& name, const Shape& shape);

void require_inputs(const Operator& op, std::size_t given);

/// What an input that is_integer holds.
inline TensorView<const std::int32_t> integers(const Input& input) {
  return {reinterpret_cast<const std::int32_t*>(input.data()), input.shape()};
}

template <typename View>
std::optional<View> if_present(const std::vector<View>& views, std::size_t index) {
  return index < views.size() ? std::optional(views[index]) : std::nullopt;
}

/// From one tensor to another of the same size.
void copy(const Input& from, const Output& to);

using Factory = std::function<std::unique_ptr<Operator>(Attributes&)>;

/// Our operators, by their stock names.
class Catalogue {
 public:
  static const Catalogue& all();

  void add(const std::string& name, Factory make) { entries_.emplace_back(name, std::move(make)); }

  template <typename Class, typename... Arguments>
  void add(const std::string& name, Arguments... arguments) {
    add(name,
        [=](Attributes& attributes) { return std::make_unique<Class>(attributes, arguments...); });
  }

  const std::vector<std::pair<std::string, Factory>>& entries() const { return entries_; }
  bool has(const std::string& name) const;
  const Factory& find(const std::string& name) const;

 private:
  std::vector<std::pair<std::string, Factory>> entries_;
};

/// Refuses an attribute that the operator did not take.
std::unique_ptr<Operator> create(const Factory& make, const RawAttributes& raw,
                                 const RawAttributes& offered = {});

// One for each file of operators/.
void add_arithmetic(Catalogue& catalogue);
void add_dropout(Catalogue& catalogue);
void add_elementwise(Catalogue& catalogue);
void add_layers(Catalogue& catalogue);
void add_normalization(Catalogue& catalogue);
void add_pooling(Catalogue& catalogue);
void add_rearranging(Catalogue& catalogue);
void add_report(Catalogue& catalogue);
void add_rnn(Catalogue& catalogue);
void add_softmax(Catalogue& catalogue);

}  // namespace mxnet::core::extension
