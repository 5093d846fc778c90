// Deconvolution is a convolution with the forward and backward passes exchanged.
#include "mxnet_core/deconvolution.h"

#include <algorithm>

#include "base/checks.h"
#include "kernels/common/sliding.h"
#include "kernels/common/weighted.h"
#include "kernels/layers/select.h"

namespace mxnet::core {

constexpr const char* kOp = "Deconvolution";

layers::Convolution describe_deconvolution(const DeconvolutionParam& param, const Shape& data,
                                           const Shape& weight) {
  const Shape kernel = kernel_of(kOp, weight);
  const Index filters = element_count({weight[1], param.convolution.groups});
  check_shape(kOp, "weight", weight, deconvolution_weight_shape(param, data, filters, kernel));

  const std::size_t axes = kernel.size();
  ConvolutionParam full = completed(kOp, param.convolution, axes);
  Shape adj = per_axis(kOp, "adj", param.adj, axes, 0);
  const Shape target = per_axis(kOp, "target_shape", param.target_shape, axes, 0);
  Shape out{data[0], filters};
  for (std::size_t i = 0; i < axes; ++i) {
    const Index whole = full.stride[i] * (data[i + 2] - 1) + (kernel[i] - 1) * full.dilate[i] + 1;
    if (target != Shape(axes, 0)) {
      if (target[i] > whole) refuse(kOp, "target_shape " + to_string(target) + " is too large");
      adj[i] = (whole - target[i]) % 2;
      full.pad[i] = (whole - target[i] + 1) / 2;
    }
    if (adj[i] >= full.stride[i]) {
      refuse(kOp, "adj " + to_string(adj) + " must be less than stride " + to_string(full.stride));
    }
    out.push_back(whole - 2 * full.pad[i] + adj[i]);
    if (out.back() < 1) {
      refuse(kOp, "pad " + to_string(full.pad) + " leaves nothing of data " + to_string(data));
    }
  }
  return {full, out, weight, data};
}

Shape deconvolution_weight_shape(const DeconvolutionParam& param, const Shape& data, Index filters,
                                 const Shape& kernel) {
  check_kernel(kOp, kernel, data);
  check_groups(kOp, param.convolution.groups, data[1], filters);
  Shape weight{data[1], filters / param.convolution.groups};
  weight.insert(weight.end(), kernel.begin(), kernel.end());
  return weight;
}

Shape deconvolution_output_shape(const DeconvolutionParam& param, const Shape& data,
                                 const Shape& weight) {
  return describe_deconvolution(param, data, weight).data;
}

void deconvolution_forward(const DeconvolutionParam& param, const Input& data, const Input& weight,
                           const std::optional<Input>& bias, const Output& out) {
  const layers::Convolution layer = describe_deconvolution(param, data.shape(), weight.shape());
  const AxisSplit channels = split_at_axis(kOp, 1, layer.data);
  check_forward(kOp, data, weight, bias, out, layer.data, channels.extent);
  if (out.size() == 0) return;
  if (data.size() == 0) return fill_with_bias(channels, data_or_null(bias), out.data());
  kernels::library().backward(layer, data.data(), nullptr, weight.data(), out.data(), nullptr);
  if (bias) add_bias(channels, bias->data(), out.data());
}

void deconvolution_backward(const DeconvolutionParam& param, const Input& grad_out,
                            const Input& data, const Input& weight, const LayerGradients& grads) {
  const layers::Convolution layer = describe_deconvolution(param, data.shape(), weight.shape());
  const AxisSplit channels = split_at_axis(kOp, 1, layer.data);
  check_backward(kOp, grad_out, data, weight, grads, layer.data, channels.extent);
  if (data.size() == 0 || grad_out.size() == 0) {
    zero_data_and_weight(grads);
  } else {
    if (grads.data) {
      kernels::library().forward(layer, grad_out.data(), weight.data(), nullptr,
                                 grads.data->data());
    }
    kernels::library().backward(layer, data.data(), grad_out.data(), weight.data(), nullptr,
                                data_or_null(grads.weight));
  }
  if (grads.bias) bias_gradient(channels, grad_out.data(), grads.bias->data());
}

}  // namespace mxnet::core
