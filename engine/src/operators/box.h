#pragma once

#include <algorithm>
#include <array>
#include <cmath>

namespace mxnet::core {

/// A rectangle, which arrays hold as its two corners, or as its centre and size.
struct Box {
  static Box around(float x, float y, float width, float height) {
    return {x - width / 2, y - height / 2, x + width / 2, y + height / 2};
  }

  static Box read(const float* v, bool centred = false) {
    return centred ? around(v[0], v[1], v[2], v[3]) : Box{v[0], v[1], v[2], v[3]};
  }

  std::array<float, 4> corners() const { return {left, top, right, bottom}; }

  std::array<float, 4> centred() const {
    return {(left + right) / 2, (top + bottom) / 2, right - left, bottom - top};
  }

  float area() const { return right < left || bottom < top ? 0 : (right - left) * (bottom - top); }

  /// The intersection over the union.
  float overlap(const Box& other) const {
    const float shared = Box{std::max(left, other.left), std::max(top, other.top),
                             std::min(right, other.right), std::min(bottom, other.bottom)}
                             .area();
    return shared > 0 ? shared / (area() + other.area() - shared) : 0;
  }

  /// Applies box regression deltas: centre offsets in units of the size, and log scale factors.
  Box moved(float dx, float dy, float log_wider, float log_taller) const {
    const auto [x, y, width, height] = centred();
    return around(x + dx * width, y + dy * height, std::exp(log_wider) * width,
                  std::exp(log_taller) * height);
  }

  float left;
  float top;
  float right;
  float bottom;
};

}  // namespace mxnet::core
