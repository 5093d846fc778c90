// Depthwise convolution, on one row of an image.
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
template <int kKernel, int kStride, bool kNearEdge, typename V>
INLINED void window_axis(const float* in, Index from, Index to, const float* weights,
                         Index channels, Index lanes, V (&sums)[kSpan<V>]) {
  V taps[kKernel];
  UNROLLED for (int k = 0; k < kKernel; ++k) taps[k] = V::load(weights + k * channels, lanes);
  UNROLLED for (int column = 0; column < (kSpan<V> - 1) * kStride + kKernel; ++column) {
    if (kNearEdge && column < kKernel - 1 && column < from) continue;
    if (kNearEdge && column >= to) break;
    const V value = V::load(in, lanes);
    in += channels;
    UNROLLED for (int k = 0; k < kKernel; ++k) {
      const int x = (column - k) / kStride;
      if (column >= k && (column - k) % kStride == 0 && x < kSpan<V>)
        sums[x] = fma(taps[k], value, sums[x]);
    }
  }
}

template <typename V, typename Out, int kKernel, int kStride>
void depthwise_as(const Windows work, const float* weights, const float* bias) {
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
        UNROLLED for (int j = 0; j < kVectors; ++j) {
          window_axis<kKernel, kStride, kNearEdge>(row + j * V::kLanes, from, to,
                                                   taps + j * V::kLanes, channels, lanes, sums[j]);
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
void depthwise(const Windows& work, const float* weights, const float* bias) {
  with_type(work.out.quant, [&](auto out) {
    with_count<3>(work.across.kernel / 2, [&](auto half) {
      constexpr int kKernel = 2 * decltype(half)::kIs + 1;
      work.across.stride == 1 ? depthwise_as<V, decltype(out), kKernel, 1>(work, weights, bias)
                              : depthwise_as<V, decltype(out), kKernel, 2>(work, weights, bias);
    });
  });
}

}  // namespace mxnet::core::micro
