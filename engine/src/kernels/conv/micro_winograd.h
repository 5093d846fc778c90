// The transforms of Winograd's convolution, along one axis and then the other.
#pragma once

#include "kernels/common/micro_io.h"

namespace mxnet::core::micro {

template <typename V>
INLINED void to_points(const V (&d)[4], V (&t)[4]) {
  t[0] = d[0] - d[2];
  t[1] = d[1] + d[2];
  t[2] = d[2] - d[1];
  t[3] = d[3] - d[1];
}

template <typename V>
INLINED void from_points(const V (&m)[4], V (&y)[2]) {
  y[0] = m[0] + (m[1] + m[2]);
  y[1] = m[3] + (m[1] - m[2]);
}

template <typename V>
INLINED void to_points(const V (&d)[6], V (&t)[6]) {
  constexpr float kA = kNearPoint * kNearPoint, kB = kFarPoint * kFarPoint;
  const auto end = [&](int i) {
    return fma(V::all(kA * kB), d[i], fma(V::all(-kA - kB), d[i + 2], d[i + 4]));
  };
  const auto pair = [&](int i, float point, float other) {
    const V even = fma(V::all(-other), d[2], d[4]), odd = fma(V::all(-other), d[1], d[3]);
    t[i] = fma(V::all(point), odd, even);
    t[i + 1] = fma(V::all(-point), odd, even);
  };
  t[0] = end(0);
  pair(1, kNearPoint, kB);
  pair(3, kFarPoint, kA);
  t[5] = end(1);
}

template <typename V>
INLINED void from_points(const V (&m)[6], V (&y)[4]) {
  constexpr float kA = kNearPoint, kB = kFarPoint;
  const V near_sum = m[1] + m[2], near_gap = m[1] - m[2];
  const V far_sum = m[3] + m[4], far_gap = m[3] - m[4];
  y[0] = m[0] + (near_sum + far_sum);
  y[1] = fma(V::all(kA), near_gap, V::all(kB) * far_gap);
  y[2] = fma(V::all(kA * kA), near_sum, V::all(kB * kB) * far_sum);
  y[3] = fma(V::all(kA * kA * kA), near_gap, fma(V::all(kB * kB * kB), far_gap, m[5]));
}

template <typename V>
void weighted_squares(Index rows, Index columns, const float* in, const float* weights,
                      float* out) {
  for (Index i = 0; i < rows; ++i, in += columns) {
    const auto square = [&](Index at, Index lanes) {
      const V value = V::load(in + at, lanes);
      return value * value * V::load(weights + at, lanes);
    };
    out[i] = fold(0, columns, V{}, square, [](const V& a, const V& b) { return a + b; }).sum();
  }
}

template <typename V, int kSize>
void read_patch(const float* const* pixels, Index channels, float* points, Index step) {
  constexpr int kSide = kSize + 2;
  for (Index at = 0; at < channels; at += V::kLanes) {
    const Index lanes = lanes_at<V>(at, channels);
    V rows[kSide][kSide], line[kSide], result[kSide];
    UNROLLED for (int i = 0; i < kSide; ++i) {
      UNROLLED for (int j = 0; j < kSide; ++j) {
        line[j] = V::load(pixels[i * kSide + j] + at, lanes);
        // Prefetch the columns that the next patch adds.
        if (j >= 2) V::prefetch_l2(pixels[i * kSide + j] + at + kSize * channels);
      }
      to_points(line, rows[i]);
    }
    UNROLLED for (int j = 0; j < kSide; ++j) {
      UNROLLED for (int i = 0; i < kSide; ++i) line[i] = rows[i][j];
      to_points(line, result);
      UNROLLED for (int i = 0; i < kSide; ++i) {
        result[i].store(points + (i * kSide + j) * step + at, lanes);
      }
    }
  }
}

template <typename V, int kSize>
void write_tile(const float* points, Index step, Index filters, const Index* pixels,
                const float* bias, const float* addend, Bounds bounds, float* out) {
  constexpr int kSide = kSize + 2;
  const Writer<V, float> write({}, bounds);
  for (Index at = 0; at < filters; at += V::kLanes) {
    const Index lanes = lanes_at<V>(at, filters);
    V columns[kSide][kSize], line[kSide], result[kSize];
    UNROLLED for (int j = 0; j < kSide; ++j) {
      UNROLLED for (int i = 0; i < kSide; ++i) {
        line[i] = V::load(points + (i * kSide + j) * step + at, lanes);
      }
      from_points(line, columns[j]);
    }
    const V shift = V::load(bias + at, lanes);
    UNROLLED for (int i = 0; i < kSize; ++i) {
      UNROLLED for (int j = 0; j < kSide; ++j) line[j] = columns[j][i];
      from_points(line, result);
      UNROLLED for (int j = 0; j < kSize; ++j) {
        const Index pixel = pixels[i * kSize + j];
        if (pixel < 0) continue;
        V value = result[j] + shift;
        if (addend != nullptr) value = value + V::load(addend + pixel + at, lanes);
        write(value, out + pixel + at, lanes);
      }
    }
  }
}

}  // namespace mxnet::core::micro
