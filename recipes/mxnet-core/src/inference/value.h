// A tensor between two operators of a model.
#pragma once

#include "buffers.h"

namespace mxnet::core::inference {

/// It lies as (batch, channels / block, spatial..., block), so a block of 1 is row-major.
struct Value {
  Shape shape;
  Index block = 1;
  const float* data = nullptr;
  Buffer memory;  ///< Null if the data is the caller's.

  /// In place of the above, it lies as (last axis / block, the other axes, block). Only
  /// FullyConnected writes and reads this.
  bool by_features = false;

  static Value fresh(const Shape& shape, Index block = 1) {
    Buffer memory = borrow(element_count(shape));
    return {shape, block, memory.get(), std::move(memory)};
  }

  Index size() const { return element_count(shape); }
  /// Whether nothing else reads it, so that it may be overwritten.
  bool exclusive() const { return memory.use_count() == 1; }

  Input in() const { return {data, shape}; }
  Output out() const { return {memory.get(), shape}; }
};

/// Writes the value to `out` with another block, which is 1 if it is `by_features`. Only oneDNN
/// makes blocks, and so moves them.
void store(const Value& value, Index block, float* out);

inline Value copy_of(const Value& value, Index block) {
  Value copy = Value::fresh(value.shape, block);
  store(value, block, copy.memory.get());
  return copy;
}

inline Value with_block(Value value, Index block) {
  return value.block == block ? std::move(value) : copy_of(value, block);
}

}  // namespace mxnet::core::inference
