// Elementwise operators fused into one pass. They run one after another on a block that fits the L1
// cache, so only the operands and the last result touch other memory.
#pragma once

#include <optional>

#include "kernels/common/strided.h"
#include "kernels/eltwise/blocks.h"
#include "kernels/stage/stage.h"

namespace mxnet::core::kernels {

class Formula {
 public:
  /// A value of the formula. Value 0 is its first operand, which has the shape of the result.
  using Id = std::size_t;

  /// `block` is the Layout::block of the first operand and the result.
  Formula(Shape shape, Index block);

  /// Adds the next of Operands::others. If it has the result's size, it has its block too, and may
  /// be quantized. Otherwise it is row-major, and is broadcast.
  Id add_operand(const Shape& shape, QuantParams quant);

  /// The last term is the result. An `instruction` does the same as the function, and lets the term
  /// share one pass with its neighbours.
  Id add_term(BlockFunction function, std::optional<micro::Instruction> instruction,
              std::vector<Id> inputs);

  /// As a kernel of its own, from Operands::data.
  Kernel alone(QuantParams from, QuantParams to) const;

  /// Runs on each chunk of a stage's float result, while that is in cache.
  Kernel after(const Stage& first, QuantParams to) const;

 private:
  class Runner;

  // An operand is read through its view, and a term has a function.
  struct Value {
    Strided view;
    QuantParams quant = {};
    BlockFunction function = {};
    std::vector<Id> inputs = {};
    std::vector<micro::Instruction> chain = {};  ///< If not empty, it replaces the function.
    Id last_reader = 0;
    bool is_absorbed = false;  ///< Whether a later term's chain computes it.
  };

  Shape shape_;
  Index block_;
  std::vector<Value> values_;
};

}  // namespace mxnet::core::kernels
