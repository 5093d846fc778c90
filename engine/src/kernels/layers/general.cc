#include "backends/layers.h"
#include "backends/numerics.h"
#include "kernels/weighted.h"

namespace mxnet::core::layers {

using numerics::plain;
using numerics::transposed;
using numerics::Write;

void gemm(Index m, Index n, Index k, numerics::Factor a, numerics::Factor b, Write write,
          numerics::Product c) {
  numerics::gemm(m, n, k, a, b, write, c);
}

void forward(const FullyConnected& layer, const float* data, const float* weight, const float* bias,
             float* out) {
  fill_with_bias({layer.rows, layer.units, 1}, bias, out);
  layers::gemm(layer.rows, layer.units, layer.features, plain(data), transposed(weight),
               Write::kAdd, out);
}

void backward(const FullyConnected& layer, const float* grad_out, const float* data,
              const float* weight, float* grad_data, float* grad_weight) {
  if (grad_data != nullptr) {
    layers::gemm(layer.rows, layer.features, layer.units, plain(grad_out), plain(weight),
                 Write::kReplace, grad_data);
  }
  if (grad_weight != nullptr) {
    layers::gemm(layer.units, layer.features, layer.rows, transposed(grad_out), plain(data),
                 Write::kReplace, grad_weight);
  }
}

}  // namespace mxnet::core::layers
