// The inner loops of the kernels, for other kernels to fuse. They check nothing and use one thread.
#pragma once

#include <vector>

#include "base/strided.h"
#include "mxnet_core/activation.h"
#include "mxnet_core/array.h"
#include "mxnet_core/normalization.h"
#include "mxnet_core/softmax.h"

namespace mxnet::core {

/// `out` may be `in`.
void activate(const Activation& activation, Index count, const float* in, float* out);

/// Lengths of any type. One that is too large for 32 bits stays too large.
std::vector<std::int32_t> softmax_lengths(const ArrayView& lengths);

void check_lengths(const SoftmaxParam& param, const Shape& data, const Lengths& lengths);

/// (x - mean) * scale + shift, for each channel.
struct ChannelMap {
  std::vector<float> mean;
  std::vector<float> scale;
  std::vector<float> shift;
};

ChannelMap batch_norm_map(const BatchNormParam& param, const Input& gamma, const Input& beta,
                          const Moments& moments);

/// Maps data that lies as (outer, channels / block, inner, block), on all threads.
void map_channels(const ChannelMap& map, const Activation& activation, const Around& view,
                  Index block, const float* in, float* out);

}  // namespace mxnet::core
