#include "kernels/common/weighted.h"

#include <algorithm>

#include "base/checks.h"
#include "kernels/common/column_sums.h"

namespace mxnet::core {

void fill_with_bias(const AxisSplit& layout, const float* bias, float* out) {
  for (Index i = 0; i < layout.outer; ++i) {
    for (Index channel = 0; channel < layout.extent; ++channel) {
      out = std::fill_n(out, layout.inner, bias != nullptr ? bias[channel] : 0.0F);
    }
  }
}

void add_bias(const AxisSplit& layout, const float* bias, float* out) {
  const Index planes = layout.outer * layout.extent;
  for_each_block(planes, items_per_task(layout.inner), [&](Index first, Index count) {
    for (Index plane = first; plane < first + count; ++plane) {
      const float value = bias[plane % layout.extent];
      for (Index i = 0; i < layout.inner; ++i) out[plane * layout.inner + i] += value;
    }
  });
}

void bias_gradient(const AxisSplit& layout, const float* grad_out, float* grad_bias) {
  if (layout.inner == 1) {
    const auto [sums] = column_sums<1>(layout.outer, layout.extent, [=](Index row, Index j) {
      return std::array{grad_out[row * layout.extent + j]};
    });
    std::transform(sums.begin(), sums.end(), grad_bias,
                   [](double sum) { return static_cast<float>(sum); });
    return;
  }
  const Index block = items_per_task(layout.outer * layout.inner);
  for_each_block(layout.extent, block, [&](Index first, Index count) {
    for (Index channel = first; channel < first + count; ++channel) {
      double sum = 0;
      for (Index i = 0; i < layout.outer; ++i) {
        const float* run = grad_out + (i * layout.extent + channel) * layout.inner;
        sum += simd::sum(layout.inner, [=](Index j) { return run[j]; });
      }
      grad_bias[channel] = static_cast<float>(sum);
    }
  });
}

void check_forward(const char* op, const Input& data, const Input& weight,
                   const std::optional<Input>& bias, const Output& out, const Shape& out_shape,
                   Index channels) {
  if (bias) check_shape(op, "bias", bias->shape(), {channels});
  check_shape(op, "out", out.shape(), out_shape);
  check_disjoint(op, {{"out", out}}, {{"data", data}, {"weight", weight}, {"bias", bias}});
}

void check_backward(const char* op, const Input& grad_out, const Input& data, const Input& weight,
                    const LayerGradients& grads, const Shape& out_shape, Index channels) {
  check_shape(op, "grad_out", grad_out.shape(), out_shape);
  if (grads.data) check_shape(op, "grads.data", grads.data->shape(), data.shape());
  if (grads.weight) check_shape(op, "grads.weight", grads.weight->shape(), weight.shape());
  if (grads.bias) check_shape(op, "grads.bias", grads.bias->shape(), {channels});
  check_disjoint(
      op, {{"grads.data", grads.data}, {"grads.weight", grads.weight}, {"grads.bias", grads.bias}},
      {{"grad_out", grad_out}, {"data", data}, {"weight", weight}});
}

void zero_data_and_weight(const LayerGradients& grads) {
  if (grads.data) std::fill_n(grads.data->data(), grads.data->size(), 0.0F);
  if (grads.weight) std::fill_n(grads.weight->data(), grads.weight->size(), 0.0F);
}

}  // namespace mxnet::core
