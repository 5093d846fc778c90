// Any convolution, as im2col and one GEMM per group and sample. Arguments as in layers::Library.
#pragma once

#include "vendor/layers.h"

namespace mxnet::core::kernels::im2col {

void forward(const layers::Convolution& layer, const float* data, const float* weight,
             const float* bias, float* out);
void backward(const layers::Convolution& layer, const float* grad_out, const float* data,
              const float* weight, float* grad_data, float* grad_weight);

}  // namespace mxnet::core::kernels::im2col
