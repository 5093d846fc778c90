#include "base/checks.h"

#include <algorithm>
#include <limits>

namespace mxnet::core {
namespace {

void check_apart(const char* op, const Argument& a, const Argument& b) {
  const auto address = [](const float* p) { return reinterpret_cast<std::uintptr_t>(p); };
  if (std::max(address(a.begin), address(b.begin)) < std::min(address(a.end), address(b.end))) {
    refuse(op, std::string(a.name) + " overlaps " + b.name + " in memory");
  }
}

}  // namespace

Index element_count(const Shape& shape) {
  constexpr Index kLargest = std::numeric_limits<Index>::max() / Index{sizeof(float)};
  // Zero extents count as 1, so that the product of any subset of the extents is known to fit.
  Index product = 1;
  bool empty = false;
  for (const Index extent : shape) {
    if (extent < 0) {
      throw std::invalid_argument("the shape " + to_string(shape) + " has a negative extent");
    }
    if (extent > kLargest / product) {
      throw std::invalid_argument("the shape " + to_string(shape) + " has too many elements");
    }
    empty = empty || extent == 0;
    product *= std::max<Index>(extent, 1);
  }
  return empty ? 0 : product;
}

std::string to_string(const Shape& shape) {
  std::string text;
  for (const Index extent : shape) {
    text += (text.empty() ? "" : ", ") + std::to_string(extent);
  }
  return "(" + text + ")";
}

void refuse(const char* op, const std::string& reason) {
  throw std::invalid_argument(op + (": " + reason));
}

void check_shape(const char* op, const char* name, const Shape& actual, const Shape& expected) {
  if (actual != expected) {
    refuse(op, name + (" has shape " + to_string(actual)) + ", expected " + to_string(expected));
  }
}

void check_disjoint(const char* op, std::initializer_list<Argument> outputs,
                    std::initializer_list<Argument> inputs) {
  for (const Argument& output : outputs) {
    for (const Argument& input : inputs) check_apart(op, output, input);
    for (const Argument& other : outputs) {
      if (&other != &output) check_apart(op, output, other);
    }
  }
}

void check_elementwise(const char* op, const Argument& output,
                       std::initializer_list<Argument> inputs) {
  for (const Argument& input : inputs) {
    if (input.begin != output.begin || input.end != output.end) check_apart(op, output, input);
  }
}

void check_same_elements(const char* op, const Argument& output,
                         std::initializer_list<Argument> inputs) {
  const Shape& shape = *inputs.begin()->shape;
  for (const Argument& input : inputs) check_shape(op, input.name, *input.shape, shape);
  check_shape(op, output.name, *output.shape, shape);
  check_elementwise(op, output, inputs);
}

void check_norm_backward(const char* op, Index channels, const Input& grad_out, const Input& data,
                         const Input& gamma, const NormGradients& grads) {
  check_shape(op, "grad_out", grad_out.shape(), data.shape());
  check_shape(op, "gamma", gamma.shape(), {channels});
  check_shape(op, "grads.data", grads.data.shape(), data.shape());
  check_shape(op, "grads.gamma", grads.gamma.shape(), {channels});
  check_shape(op, "grads.beta", grads.beta.shape(), {channels});
  check_disjoint(
      op, {{"grads.data", grads.data}, {"grads.gamma", grads.gamma}, {"grads.beta", grads.beta}},
      {{"grad_out", grad_out}, {"data", data}, {"gamma", gamma}});
}

}  // namespace mxnet::core
