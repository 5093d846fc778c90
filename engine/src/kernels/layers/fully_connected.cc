#include "mxnet_core/fully_connected.h"

#include "base/checks.h"
#include "kernels/common/weighted.h"
#include "kernels/layers/select.h"

namespace mxnet::core {
namespace {

constexpr const char* kOp = "FullyConnected";

layers::FullyConnected describe(const Shape& weight, const Shape& out) {
  return {element_count(Shape(out.begin(), out.end() - 1)), weight[1], weight[0]};
}

}  // namespace

Shape fully_connected_weight_shape(const FullyConnectedParam& param, const Shape& data,
                                   Index units) {
  if (data.empty()) refuse(kOp, "data has no axes");
  return {units, param.flatten ? element_count(Shape(data.begin() + 1, data.end())) : data.back()};
}

Shape fully_connected_output_shape(const FullyConnectedParam& param, const Shape& data,
                                   const Shape& weight) {
  if (weight.size() != 2) {
    refuse(kOp, "weight has shape " + to_string(weight) + ", expected 2 axes");
  }
  check_shape(kOp, "weight", weight, fully_connected_weight_shape(param, data, weight[0]));
  Shape out(data.begin(), param.flatten ? data.begin() + 1 : data.end() - 1);
  out.push_back(weight[0]);
  return out;
}

void fully_connected_forward(const FullyConnectedParam& param, const Input& data,
                             const Input& weight, const std::optional<Input>& bias,
                             const Output& out) {
  const Shape out_shape = fully_connected_output_shape(param, data.shape(), weight.shape());
  check_forward(kOp, data, weight, bias, out, out_shape, out_shape.back());
  if (out.size() == 0) return;
  const layers::FullyConnected layer = describe(weight.shape(), out_shape);
  if (data.size() == 0) {
    fill_with_bias({layer.rows, layer.units, 1}, data_or_null(bias), out.data());
  } else {
    kernels::forward(layer, data.data(), weight.data(), data_or_null(bias), out.data());
  }
}

void fully_connected_backward(const FullyConnectedParam& param, const Input& grad_out,
                              const Input& data, const Input& weight, const LayerGradients& grads) {
  const Shape out_shape = fully_connected_output_shape(param, data.shape(), weight.shape());
  check_backward(kOp, grad_out, data, weight, grads, out_shape, out_shape.back());
  const layers::FullyConnected layer = describe(weight.shape(), out_shape);
  if (data.size() == 0 || grad_out.size() == 0) {
    zero_data_and_weight(grads);
  } else {
    kernels::library().backward(layer, grad_out.data(), data.data(), weight.data(),
                                data_or_null(grads.data), data_or_null(grads.weight));
  }
  if (grads.bias) bias_gradient({layer.rows, layer.units, 1}, grad_out.data(), grads.bias->data());
}

}  // namespace mxnet::core
