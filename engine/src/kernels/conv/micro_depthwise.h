// Depthwise convolution, on one row of an image. It also serves groups that are narrower than a
// vector: each channel of a group in turn is spread over that group's lanes.
#pragma once

#include "kernels/common/micro_io.h"

namespace mxnet::core::micro {

/// Channel vectors per pass, enough to use a whole cache line. With many channels, pixels map to
/// the same few cache sets, so a half-used line would be evicted and read again.
template <typename V>
constexpr int kSideBySide = V::kLanes == 8 ? 2 : 1;

/// The most output pixels per register tile. They share each input vector that is loaded.
template <typename V>
constexpr int kMostSpan = 8 / kSideBySide<V>;

/// Accumulates one kernel row into kSpan outputs, for one vector of channels. Only the columns in
/// [from, to) are not padding, and `in` points at the first of those. Unless the tile is ragged,
/// the padding on each side is at most half a kernel, so the other columns need no test.
template <int kKernel, int kStride, bool kRagged, bool kGroups, typename V, int kSpan>
INLINED void window_axis(const float* in, Index from, Index to, const float* weights,
                         Index channels, Index lanes, const std::int32_t* order, V (&sums)[kSpan]) {
  constexpr int kColumns = (kSpan - 1) * kStride + kKernel;
  V taps[kKernel];
  UNROLLED for (int k = 0; k < kKernel; ++k) taps[k] = V::load(weights + k * channels, lanes);
  UNROLLED for (int column = 0; column < kColumns; ++column) {
    if (column < (kRagged ? kKernel - 1 : kKernel / 2) && column < from) continue;
    if ((kRagged || column >= kColumns - kKernel / 2) && column >= to) break;
    const V value = kGroups ? V::load(in, lanes).permuted(order) : V::load(in, lanes);
    in += channels;
    UNROLLED for (int k = 0; k < kKernel; ++k) {
      const int x = (column - k) / kStride;
      if (column >= k && (column - k) % kStride == 0 && x < kSpan)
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
  const Index channels = work.channels, width = work.across.out;
  // The row is divided evenly, and whole tiles of the two longest spans have the faster code.
  const Index tiles = (width + kMostSpan<V> - 1) / kMostSpan<V>;
  for (Index tile = 0, next = 0; tile < tiles; ++tile) {
    const Index span = width / tiles + (tile < width % tiles ? 1 : 0);
    const Index outputs =
        width >= kMostSpan<V> && span < kMostSpan<V> - 1 ? kMostSpan<V> - 1 : span;
    const Index left = next + outputs <= width ? next : width - outputs;
    next += span;
    const Index start = left * kStride - work.across.pad;
    const Index from = start < 0 ? -start : 0, to = work.across.in - start;
    const float* in = static_cast<const float*>(work.in.data) + (start + from) * channels;
    Out* out = static_cast<Out*>(work.out.data) + left * channels;
    const auto sum_up = [&](Index at, Index lanes, auto pixels, auto ragged) {
      constexpr bool kRagged = decltype(ragged)::kIs != 0;
      constexpr int kVectors = kRagged ? 1 : kSideBySide<V>, kSpan = decltype(pixels)::kIs;
      V sums[kVectors][kSpan];
      UNROLLED for (int j = 0; j < kVectors; ++j) {
        const V first = V::load(bias + at + j * V::kLanes, lanes);
        UNROLLED for (V& sum : sums[j]) sum = first;
      }
      const float *row = in + at, *taps = weights + at;
      for (Index y = 0; y < work.height; ++y, row += work.in.row, taps += kKernel * channels) {
        for (Index i = 0; i < (kGroups ? group : 1); ++i) {
          UNROLLED for (int j = 0; j < kVectors; ++j) {
            window_axis<kKernel, kStride, kRagged, kGroups>(row + j * V::kLanes, from, to,
                                                            taps + i * part + j * V::kLanes,
                                                            channels, lanes, orders[i], sums[j]);
          }
        }
      }
      Out* pixel = out + at;
      UNROLLED for (int x = 0; x < kSpan; ++x, pixel += channels) {
        if (kRagged && x >= outputs) break;
        UNROLLED for (int j = 0; j < kVectors; ++j) write(sums[j][x], pixel + j * V::kLanes, lanes);
      }
    };
    Index at = 0;
    if (outputs >= kMostSpan<V> - 1 && work.across.pad <= kKernel / 2) {
      with_count<kMostSpan<V>, kMostSpan<V> - 1>(outputs, [&](auto pixels) {
        for (; at + kGroup <= channels; at += kGroup) sum_up(at, V::kLanes, pixels, Constant<0>());
      });
    }
    for (; at < channels; at += V::kLanes)
      sum_up(at, lanes_at<V>(at, channels), Constant<kMostSpan<V>>(), Constant<1>());
  }
}

template <typename V>
void depthwise(const Windows& work, Index group, const float* weights, Index part,
               const float* bias) {
  with_type<V>(work.out.quant, [&](auto out) {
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
