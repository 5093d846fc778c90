// softmax(scale * query * key + mask) * value, one head at a time, so the scores stay in the cache.
#pragma once

#include "inference/value.h"
#include "mxnet_core/dot.h"
#include "mxnet_core/softmax.h"

namespace mxnet::core::inference {

struct Attention {
  DotParam scoring;
  float scale = 1;
  SoftmaxParam softmax;  ///< Over the last axis.
  DotParam mixing;       ///< Its first factor is not transposed.
};

/// The shapes fit the operators that this stands for, and no tensor is empty.
Value attend(const Attention& attention, const Input& query, const Input& key,
             const std::optional<Input>& mask, const Lengths& lengths, const Input& value);

}  // namespace mxnet::core::inference
