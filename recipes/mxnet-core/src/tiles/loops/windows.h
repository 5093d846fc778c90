// Depthwise convolution and pooling, on one row of an image.
#pragma once

#include "tiles/loops/elements.h"

namespace mxnet::core::tiles {

/// Outputs that share each vector of the data that they read.
constexpr int kSpan = 8;

/// One vector of channels, of kSpan outputs. Only the columns in [from, to) are not padding, and
/// `in` is where the first of those is.
template <typename V, int kKernel, int kStride, bool kNearEdge>
INLINED void slide_over(const Windows& work, const float* in, Index from, Index to,
                        const float* weights, Index lanes, V (&sums)[kSpan]) {
  const Index channels = work.channels;
  for (Index y = 0; y < work.height; ++y, in += work.in.row) {
    V taps[kKernel];
    UNROLLED for (int k = 0; k < kKernel; ++k, weights += channels) {
      taps[k] = V::load(weights, lanes);
    }
    const float* next = in;
    UNROLLED for (int column = 0; column < (kSpan - 1) * kStride + kKernel; ++column) {
      if (kNearEdge && column < kKernel - 1 && column < from) continue;
      if (kNearEdge && column >= to) break;
      const V value = V::load(next, lanes);
      next += channels;
      UNROLLED for (int k = 0; k < kKernel; ++k) {
        const int x = (column - k) / kStride;
        if (column >= k && (column - k) % kStride == 0 && x < kSpan)
          sums[x] = fma(taps[k], value, sums[x]);
      }
    }
  }
}

template <typename V, typename Out, int kKernel, int kStride>
void depthwise_as(const Windows work, const float* weights, const float* bias) {
  const Writer<V, Out> write(work.out.grid, work.bounds);
  const Index channels = work.channels;
  for (Index left = 0; left < work.across.out; left += kSpan) {
    const Index start = left * kStride - work.across.pad, outputs = work.across.out - left;
    const Index from = start < 0 ? -start : 0, to = work.across.in - start;
    const float* in = static_cast<const float*>(work.in.data) + (start + from) * channels;
    Out* out = static_cast<Out*>(work.out.data) + left * channels;
    const bool inside = from == 0 && to >= (kSpan - 1) * kStride + kKernel;
    for (Index at = 0; at < channels; at += V::kLanes) {
      const Index lanes = lanes_at<V>(at, channels);
      V sums[kSpan];
      const V first = V::load(bias + at, lanes);
      UNROLLED for (V& sum : sums) sum = first;
      if (inside && lanes == V::kLanes) {
        slide_over<V, kKernel, kStride, false>(work, in + at, 0, 0, weights + at, V::kLanes, sums);
      } else {
        slide_over<V, kKernel, kStride, true>(work, in + at, from, to, weights + at, lanes, sums);
      }
      UNROLLED for (int x = 0; x < kSpan; ++x) {
        if (x < outputs) write(sums[x], out + x * channels + at, lanes);
      }
    }
  }
}

template <typename V>
void depthwise(const Windows& work, const float* weights, const float* bias) {
  with_type(work.out.grid, [&](auto out) {
    with_count<3>(work.across.kernel / 2, [&](auto half) {
      constexpr int kKernel = 2 * decltype(half)::kIs + 1;
      work.across.stride == 1 ? depthwise_as<V, decltype(out), kKernel, 1>(work, weights, bias)
                              : depthwise_as<V, decltype(out), kKernel, 2>(work, weights, bias);
    });
  });
}

template <typename V, typename In, typename Out, bool kSum>
void pool_as(const Windows work, const float* factors) {
  const Reader<V, In> read(work.in.grid);
  const Writer<V, Out> write(work.out.grid, work.bounds);
  const Index channels = work.channels;
  for (Index x = 0; x < work.across.out; ++x) {
    const Index start = x * work.across.stride - work.across.pad, end = start + work.across.kernel;
    const Index from = start < 0 ? 0 : start, to = end < work.across.in ? end : work.across.in;
    const auto combine = [&](Index at, Index lanes, auto vectors) {
      constexpr int kVectors = decltype(vectors)::kIs;
      V results[kVectors];
      UNROLLED for (V& result : results) result = V::all(kSum ? 0 : -0x1.fffffep127F);
      for (Index y = 0; y < work.height; ++y) {
        const In* row = static_cast<const In*>(work.in.data) + y * work.in.row + at;
        for (Index column = from; column < to; ++column) {
          UNROLLED for (int j = 0; j < kVectors; ++j) {
            const V value = read(row + column * channels + j * V::kLanes, lanes);
            results[j] = kSum ? results[j] + value : results[j].at_least(value);
          }
        }
      }
      UNROLLED for (int j = 0; j < kVectors; ++j) {
        write(kSum ? results[j] * V::all(factors[x]) : results[j],
              static_cast<Out*>(work.out.data) + x * channels + at + j * V::kLanes, lanes);
      }
    };
    Index at = 0;
    for (; at + 4 * V::kLanes <= channels; at += 4 * V::kLanes)
      combine(at, V::kLanes, Constant<4>());
    for (; at < channels; at += V::kLanes) combine(at, lanes_at<V>(at, channels), Constant<1>());
  }
}

template <typename V>
void pool(const Windows& work, const float* factors) {
  with_type(work.in.grid, [&](auto in) {
    with_type(work.out.grid, [&](auto out) {
      factors != nullptr ? pool_as<V, decltype(in), decltype(out), true>(work, factors)
                         : pool_as<V, decltype(in), decltype(out), false>(work, factors);
    });
  });
}

}  // namespace mxnet::core::tiles
