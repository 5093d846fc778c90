#include "kernels/norm/l2.h"

#include <algorithm>
#include <cmath>

#include "base/parallel.h"
#include "simd/loops.h"

namespace mxnet::core {
namespace {

constexpr Index kTile = 256;

void normalize_line(double eps, Index extent, const float* in, float* out) {
  const double squares = simd::sum(extent, [=](Index i) { return in[i] * in[i]; });
  const auto norm = static_cast<float>(std::sqrt(squares + eps));
  simd::fill(extent, out, [=](Index i) { return in[i] / norm; });
}

// Up to kTile adjacent lines.
void normalize_tile(double eps, AxisSplit view, Index width, const float* in, float* out) {
  simd::run([=] {
    const Index end = view.extent * view.inner;
    double squares[kTile] = {};
    float norms[kTile];
    for (Index at = 0; at < end; at += view.inner) {
      for (Index i = 0; i < width; ++i) squares[i] += in[at + i] * in[at + i];
    }
    for (Index i = 0; i < width; ++i) norms[i] = static_cast<float>(std::sqrt(squares[i] + eps));
    for (Index at = 0; at < end; at += view.inner) {
      for (Index i = 0; i < width; ++i) out[at + i] = in[at + i] / norms[i];
    }
  });
}

}  // namespace

void l2_normalize(double eps, const AxisSplit& view, const float* in, float* out) {
  const Index tiles = ceil_div(view.inner, kTile),
              cost = 2 * view.extent * std::min(view.inner, kTile);
  for_each_block(view.outer * tiles, items_per_task(cost), [&](Index first, Index count) {
    for (Index tile = first; tile < first + count; ++tile) {
      const Index left = tile % tiles * kTile,
                  start = tile / tiles * view.extent * view.inner + left;
      view.inner == 1
          ? normalize_line(eps, view.extent, in + start, out + start)
          : normalize_tile(eps, view, std::min(kTile, view.inner - left), in + start, out + start);
    }
  });
}

}  // namespace mxnet::core
