#include "mxnet_core/convolution.h"

#include "base/checks.h"
#include "kernels/common/sliding.h"
#include "kernels/common/weighted.h"
#include "kernels/layers/select.h"

namespace mxnet::core {

constexpr const char* kOp = "Convolution";

layers::Convolution describe_convolution(const ConvolutionParam& param, const Shape& data,
                                         const Shape& weight) {
  const Shape kernel = kernel_of(kOp, weight);
  check_shape(kOp, "weight", weight, convolution_weight_shape(param, data, weight[0], kernel));

  const std::size_t axes = kernel.size();
  const ConvolutionParam full = completed(kOp, param, axes);
  Shape out{data[0], weight[0]};
  for (std::size_t axis = 0; axis < axes; ++axis) {
    const Index window = (kernel[axis] - 1) * full.dilate[axis] + 1;
    const Index padded = data[axis + 2] + 2 * full.pad[axis];
    if (window > padded) {
      refuse(kOp, "kernel " + to_string(kernel) + " with dilate " + to_string(full.dilate) +
                      " is larger than data " + to_string(data) + " with pad " +
                      to_string(full.pad));
    }
    out.push_back((padded - window) / full.stride[axis] + 1);
  }
  return {full, data, weight, out};
}

Shape convolution_weight_shape(const ConvolutionParam& param, const Shape& data, Index filters,
                               const Shape& kernel) {
  check_kernel(kOp, kernel, data);
  check_groups(kOp, param.groups, data[1], filters);
  Shape weight{filters, data[1] / param.groups};
  for (const Index extent : kernel) weight.push_back(extent);
  return weight;
}

Shape convolution_output_shape(const ConvolutionParam& param, const Shape& data,
                               const Shape& weight) {
  return describe_convolution(param, data, weight).out;
}

void convolution_forward(const ConvolutionParam& param, const Input& data, const Input& weight,
                         const std::optional<Input>& bias, const Output& out) {
  const layers::Convolution layer = describe_convolution(param, data.shape(), weight.shape());
  check_forward(kOp, data, weight, bias, out, layer.out, layer.out[1]);
  if (out.size() == 0) return;
  if (data.size() == 0) {
    fill_with_bias(split_at_axis(kOp, 1, layer.out), data_or_null(bias), out.data());
  } else {
    kernels::forward(layer, data.data(), weight.data(), data_or_null(bias), out.data());
  }
}

void convolution_backward(const ConvolutionParam& param, const Input& grad_out, const Input& data,
                          const Input& weight, const LayerGradients& grads) {
  const layers::Convolution layer = describe_convolution(param, data.shape(), weight.shape());
  check_backward(kOp, grad_out, data, weight, grads, layer.out, layer.out[1]);
  if (data.size() == 0 || grad_out.size() == 0) {
    zero_data_and_weight(grads);
  } else {
    kernels::library().backward(layer, grad_out.data(), data.data(), weight.data(),
                                data_or_null(grads.data), data_or_null(grads.weight));
  }
  if (grads.bias)
    bias_gradient(split_at_axis(kOp, 1, layer.out), grad_out.data(), grads.bias->data());
}

}  // namespace mxnet::core
