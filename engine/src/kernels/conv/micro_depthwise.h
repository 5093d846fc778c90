// Depthwise convolution, on one row of an image. It also serves groups that are narrower than a
// vector: each channel of a group in turn is spread over that group's lanes.
#pragma once

#include "kernels/common/micro_io.h"

namespace mxnet::core::micro {

/// Channel vectors per pass, enough to use a whole cache line. With many channels, pixels map to
/// the same few cache sets, so a half-used line would be evicted and read again.
template <typename V>
constexpr int kSideBySide = V::kLanes == 8 ? 2 : 1;

/// Output pixels per register tile. They share each input vector that is loaded.
template <typename V>
constexpr int kSpan = 8 / kSideBySide<V>;

/// Accumulates one kernel row into kSpan outputs, for one vector of channels. Only the columns in
/// [from, to) are not padding, and `in` points at the first of those.
template <int kKernel, int kStride, bool kNearEdge, bool kGroups, typename V>
INLINED void window_axis(const float* in, Index from, Index to, const float* weights,
                         Index channels, Index lanes, const std::int32_t* order,
                         V (&sums)[kSpan<V>]) {
  V taps[kKernel];
  UNROLLED for (int k = 0; k < kKernel; ++k) taps[k] = V::load(weights + k * channels, lanes);
  UNROLLED for (int column = 0; column < (kSpan<V> - 1) * kStride + kKernel; ++column) {
    if (kNearEdge && column < kKernel - 1 && column < from) continue;
    if (kNearEdge && column >= to) break;
    const V value = kGroups ? V::load(in, lanes).permuted(order) : V::load(in, lanes);
    in += channels;
    UNROLLED for (int k = 0; k < kKernel; ++k) {
      const int x = (column - k) / kStride;
      if (column >= k && (column - k) % kStride == 0 && x < kSpan<V>)
        sums[x] = fma(taps[k], value, sums[x]);
    }
  }
}

template <typename V, typename Out, int kKernel, int kStride, bool kGroups>
void depthwise_as(const Windows work, Index group, const float* weights, Index part,
                  const float* bias) {
  std::int32_t orders[V::kLanes][V::kLanes];
  for (Index i = 0; kGroups && i < group; ++i) {
    for (Index lane = 0; lane < V::kLanes; ++lane)
      orders[i][lane] = static_cast<std::int32_t>((lane & -group) + i);
  }
  constexpr Index kGroup = kSideBySide<V> * V::kLanes;
  const Writer<V, Out> write(work.out.quant, work.bounds);
  const Index channels = work.channels, whole = channels - channels % kGroup;
  for (Index left = 0; left < work.across.out; left += kSpan<V>) {
    const Index start = left * kStride - work.across.pad, outputs = work.across.out - left;
    const Index from = start < 0 ? -start : 0, to = work.across.in - start;
    const float* in = static_cast<const float*>(work.in.data) + (start + from) * channels;
    Out* out = static_cast<Out*>(work.out.data) + left * channels;
    const auto sum_up = [&](Index at, Index lanes, auto vectors, auto near_edge) {
      constexpr int kVectors = decltype(vectors)::kIs;
      constexpr bool kNearEdge = decltype(near_edge)::kIs != 0;
      V sums[kVectors][kSpan<V>];
      UNROLLED for (int j = 0; j < kVectors; ++j) {
        const V first = V::load(bias + at + j * V::kLanes, lanes);
        UNROLLED for (V& sum : sums[j]) sum = first;
      }
      const float *row = in + at, *taps = weights + at;
      for (Index y = 0; y < work.height; ++y, row += work.in.row, taps += kKernel * channels) {
        for (Index i = 0; i < (kGroups ? group : 1); ++i) {
          UNROLLED for (int j = 0; j < kVectors; ++j) {
            window_axis<kKernel, kStride, kNearEdge, kGroups>(row + j * V::kLanes, from, to,
                                                              taps + i * part + j * V::kLanes,
                                                              channels, lanes, orders[i], sums[j]);
          }
        }
      }
      UNROLLED for (int x = 0; x < kSpan<V>; ++x) {
        if (kNearEdge && x >= outputs) break;
        UNROLLED for (int j = 0; j < kVectors; ++j) {
          write(sums[j][x], out + x * channels + at + j * V::kLanes, lanes);
        }
      }
    };
    const bool inside = from == 0 && to >= (kSpan<V> - 1) * kStride + kKernel;
    for (Index at = 0; at < whole; at += kGroup) {
      inside ? sum_up(at, V::kLanes, Constant<kSideBySide<V>>(), Constant<0>())
             : sum_up(at, V::kLanes, Constant<kSideBySide<V>>(), Constant<1>());
    }
    for (Index at = whole; at < channels; at += V::kLanes)
      sum_up(at, lanes_at<V>(at, channels), Constant<1>(), Constant<1>());
  }
}

template <typename V>
void depthwise(const Windows& work, Index group, const float* weights, Index part,
               const float* bias) {
  with_type(work.out.quant, [&](auto out) {
    with_count<2>(work.across.stride, [&](auto stride) {
      using Out = decltype(out);
      constexpr int kStride = decltype(stride)::kIs;
      if (group > 1)
        return depthwise_as<V, Out, 3, kStride, true>(work, group, weights, part, bias);
      with_count<3>(work.across.kernel / 2, [&](auto half) {
        depthwise_as<V, Out, 2 * decltype(half)::kIs + 1, kStride, false>(work, 1, weights, 0,
                                                                          bias);
      });
    });
  });
}

}  // namespace mxnet::core::micro
