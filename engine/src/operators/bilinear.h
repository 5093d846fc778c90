#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "mxnet_core/tensor.h"

namespace mxnet::core {

/// Bilinear interpolation at one point, for any number of planes of one size. The planes are not
/// empty. By default it gives 0.
class BilinearPoint {
 public:
  /// The planes are surrounded by zeros.
  static BilinearPoint padded(float y, float x, Index height, Index width, float factor = 1) {
    BilinearPoint point;
    if (!(y > -1 && x > -1 && y < static_cast<float>(height) && x < static_cast<float>(width)))
      return point;
    const Index top = static_cast<Index>(y + 1) - 1, left = static_cast<Index>(x + 1) - 1;
    const float down = y - static_cast<float>(top), across = x - static_cast<float>(left);
    for (std::size_t k = 0; k < 4; ++k) {
      const Index row = top + (k < 2 ? 0 : 1), column = left + (k % 2 == 0 ? 0 : 1);
      const bool is_inside = row >= 0 && row < height && column >= 0 && column < width;
      // A pixel of the padding has no weight, and reads its neighbour.
      point.offsets_[k] = static_cast<std::int32_t>(std::clamp<Index>(row, 0, height - 1) * width +
                                                    std::clamp<Index>(column, 0, width - 1));
      point.weights_[k] =
          is_inside ? factor * (k < 2 ? 1 - down : down) * (k % 2 == 0 ? 1 - across : across) : 0;
    }
    point.is_outside_ = false;
    return point;
  }

  /// The edge pixels repeat.
  static BilinearPoint clamped(float y, float x, Index height, Index width, float factor = 1) {
    return padded(std::clamp(y, 0.0F, static_cast<float>(height - 1)),
                  std::clamp(x, 0.0F, static_cast<float>(width - 1)), height, width, factor);
  }

  float of(const float* plane) const {
    if (is_outside_) return 0;
    return (weights_[0] * plane[offsets_[0]] + weights_[1] * plane[offsets_[1]]) +
           (weights_[2] * plane[offsets_[2]] + weights_[3] * plane[offsets_[3]]);
  }

 private:
  std::array<std::int32_t, 4> offsets_ = {};
  std::array<float, 4> weights_ = {};
  bool is_outside_ = true;
};

}  // namespace mxnet::core
