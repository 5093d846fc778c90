// Argument checks. Each throws std::invalid_argument with the operator's name in front.
#pragma once

#include <initializer_list>
#include <string>

#include "mxnet_core/normalization.h"
#include "mxnet_core/tensor.h"

namespace mxnet::core {

/// An argument of a kernel, with the name that errors give it.
struct Argument {
  template <typename T>
  Argument(const char* label, const TensorView<T>& tensor)
      : name(label),
        shape(&tensor.shape()),
        begin(tensor.data()),
        end(tensor.data() + tensor.size()) {}

  template <typename T>
  Argument(const char* label, const std::optional<TensorView<T>>& tensor) : name(label) {
    if (tensor) *this = Argument(label, *tensor);
  }

  const char* name;
  const Shape* shape = nullptr;
  const float* begin = nullptr;
  const float* end = nullptr;
};

[[noreturn]] void refuse(const char* op, const std::string& reason);

void check_shape(const char* op, const char* name, const Shape& actual, const Shape& expected);

/// No output may share memory with an input or with another output.
void check_disjoint(const char* op, std::initializer_list<Argument> outputs,
                    std::initializer_list<Argument> inputs);

/// The output may alias an input exactly (in place), but must not partly overlap one.
void check_elementwise(const char* op, const Argument& output,
                       std::initializer_list<Argument> inputs);

/// As check_elementwise, and all have the shape of the first input.
void check_same_elements(const char* op, const Argument& output,
                         std::initializer_list<Argument> inputs);

void check_norm_backward(const char* op, Index channels, const Input& grad_out, const Input& data,
                         const Input& gamma, const NormGradients& grads);

}  // namespace mxnet::core
