// Inference BatchNorm as a per-channel affine map. The arguments are not checked.
#pragma once

#include <optional>
#include <vector>

#include "kernels/common/strided.h"
#include "mxnet_core/activation.h"
#include "mxnet_core/normalization.h"

namespace mxnet::core {

/// (x - mean) * scale + shift, for each channel.
struct ChannelMap {
  std::vector<float> mean;
  std::vector<float> scale;
  std::vector<float> shift;
};

ChannelMap batch_norm_map(const BatchNormParam& param, const Input& gamma, const Input& beta,
                          const Moments& moments);

/// Applies the map to data in the layout (outer, channels / block, inner, block), on all threads.
void map_channels(const ChannelMap& map, const Activation& activation, const AxisSplit& view,
                  Index block, const float* in, float* out);

/// A layer's parameters, with those of a BatchNorm after it that can be folded into them.
struct LayerParameters {
  /// Writes the folded bias and, if there is a BatchNorm, the folded weights.
  void combine(float* weights, float* whole_bias) const;

  Input weight;
  std::optional<Input> bias;
  const BatchNormParam* norm;
  std::vector<Input> of_norm;  ///< gamma, beta, mean and variance.
};

}  // namespace mxnet::core
