// Pooling microkernels, for one row of an NHWC image or one whole NCHW plane.
#pragma once

#include "kernels/common/micro_io.h"

namespace mxnet::core::micro {

template <typename V, typename In, typename Out, bool kSum>
void pool_as(const Windows work, const float* factors) {
  const Reader<V, In> read(work.in.quant);
  const Writer<V, Out> write(work.out.quant, work.bounds);
  const Index channels = work.channels;
  for (Index x = 0; x < work.across.out; ++x) {
    const Index start = x * work.across.stride - work.across.pad, end = start + work.across.kernel;
    const Index from = start < 0 ? 0 : start, to = end < work.across.in ? end : work.across.in;
    const auto combine = [&](Index at, Index lanes, auto vectors) {
      constexpr int kVectors = decltype(vectors)::kIs;
      V results[kVectors];
      UNROLLED for (V& result : results) result = V::all(kSum ? 0 : kLowest);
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
  with_type<V>(work.in.quant, [&](auto in) {
    with_type<V>(work.out.quant, [&](auto out) {
      factors != nullptr ? pool_as<V, decltype(in), decltype(out), true>(work, factors)
                         : pool_as<V, decltype(in), decltype(out), false>(work, factors);
    });
  });
}

/// Calls `body(first, lanes)` for each vector of a row. The last overlaps instead of being partial.
template <typename V, typename Body>
INLINED void for_each_overlapping(Index count, const Body& body) {
  if (count < V::kLanes) return body(0, count);
  for (Index at = 0; at + V::kLanes < count; at += V::kLanes) body(at, V::kLanes);
  body(count - V::kLanes, V::kLanes);
}

/// Pools vertically first, into contiguous padded rows, so that the horizontal pass is one loop.
template <typename V, bool kSum, int kStride>
void pool_plane_as(const Plane work) {
  const WindowAxis x = work.across, y = work.down;
  float* const columns = work.columns;
  for (Index row = 0; row < y.out; ++row) {
    const Index start = row * y.stride - y.pad, end = start + y.kernel;
    const Index from = start < 0 ? 0 : start, to = end < y.in ? end : y.in;
    for_each_overlapping<V>(x.in, [&](Index at, Index lanes) {
      V result = V::all(kSum ? 0 : kLowest);
      for (Index j = from; j < to; ++j) {
        const V value = V::load(work.in + j * x.in + at, lanes);
        result = kSum ? result + value : result.at_least(value);
      }
      result.store(columns + row * work.pitch * kStride + x.pad + at, lanes);
    });
  }
  const Index windows = y.out * work.pitch;
  float* const results = work.results;
  INDEPENDENT_ITERATIONS for (Index j = 0; j < windows; ++j) results[j] = columns[j * kStride];
  for (Index k = 1; k < x.kernel; ++k) {
    INDEPENDENT_ITERATIONS for (Index j = 0; j < windows; ++j) {
      const float result = results[j], value = columns[j * kStride + k];
      results[j] = kSum ? result + value : value > result ? value : result;
    }
  }
  for (Index row = 0; row < y.out; ++row) {
    for_each_overlapping<V>(x.out, [&](Index at, Index lanes) {
      const V result = V::load(results + row * work.pitch + at, lanes);
      (kSum ? result * V::load(work.factors + row * x.out + at, lanes) : result)
          .store(work.out + row * x.out + at, lanes);
    });
  }
}

template <typename V>
void pool_plane(const Plane& work) {
  with_count<2>(work.across.stride, [&](auto stride) {
    constexpr int kStride = decltype(stride)::kIs;
    work.factors != nullptr ? pool_plane_as<V, true, kStride>(work)
                            : pool_plane_as<V, false, kStride>(work);
  });
}

}  // namespace mxnet::core::micro
