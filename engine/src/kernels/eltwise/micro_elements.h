// Loops that give each element its own result.
#pragma once

#include "tiles/loops/common.h"

namespace mxnet::core::tiles {

/// Calls `body(first, lanes)` for each vector of `count` elements.
template <typename V, typename Body>
INLINED void for_each_vector(Index count, const Body& body) {
  Index at = 0;
  for (; at + V::kLanes <= count; at += V::kLanes) body(at, V::kLanes);
  if (at < count) body(at, count - at);
}

template <typename V, typename In, typename Out>
void map_as(const Map work) {
  const Reader<V, In> read(work.in.grid);
  const Writer<V, Out> write(work.out.grid, work.bounds);
  for (Index i = 0; i < work.rows; ++i) {
    const In* in = static_cast<const In*>(work.in.data) + i * work.in.row;
    Out* out = static_cast<Out*>(work.out.data) + i * work.out.row;
    for_each_vector<V>(work.columns, [&](Index at, Index lanes) {
      V value = read(in + at, lanes);
      if (work.mean != nullptr) {
        value = fma(value - V::load(work.mean + at, lanes), V::load(work.scale + at, lanes),
                    V::load(work.shift + at, lanes));
      }
      write(value, out + at, lanes);
    });
  }
}

template <typename V>
void map(const Map& work) {
  with_type(work.in.grid, [&](auto in) {
    with_type(work.out.grid, [&](auto out) { map_as<V, decltype(in), decltype(out)>(work); });
  });
}

/// Of so many vectors, which have `lanes` each.
template <typename V, typename Addend, typename Out, int kVectors>
INLINED void rescale_vectors(const Rescaling& work, Index first, Index lanes) {
  const Reader<V, Addend> read(work.addend.grid);
  const Writer<V, Out> write(work.out.grid, work.bounds);
  const bool by_row = work.row_grids != nullptr;
  V totals[kVectors], scales[kVectors], shifts[kVectors];
  UNROLLED for (int j = 0; j < kVectors; ++j) {
    const Index at = first + j * V::kLanes;
    totals[j] = V::load(work.totals + at, lanes);
    scales[j] = V::load(work.scales + at, lanes) * V::all(by_row ? 1 : work.grid.step);
    shifts[j] = fma(V::all(by_row ? 0 : -work.grid.zero) * totals[j], scales[j],
                    V::load(work.bias + at, lanes));
  }
  for (Index i = 0; i < work.rows; ++i) {
    V values[kVectors];
    const std::int32_t* sums = work.sums + i * V::kPanelVectors * V::kLanes + first;
    UNROLLED for (int j = 0; j < kVectors; ++j) values[j] = V::of_integers(sums + j * V::kLanes);
    if (by_row) {
      const V zero = V::all(-work.row_grids[i].zero), step = V::all(work.row_grids[i].step);
      UNROLLED for (int j = 0; j < kVectors; ++j) values[j] =
          fma(zero, totals[j], values[j]) * step;
    }
    UNROLLED for (int j = 0; j < kVectors; ++j) values[j] = fma(values[j], scales[j], shifts[j]);
    // The rows that come next are fetched while their sums are made.
    if (work.addend.data != nullptr) {
      const auto* addend =
          static_cast<const Addend*>(work.addend.data) + i * work.addend.row + first;
      UNROLLED for (int j = 0; j < kVectors; ++j) {
        values[j] = values[j] + read(addend + j * V::kLanes, lanes);
        V::fetch_for_later(addend + work.rows * work.addend.row + j * V::kLanes);
      }
    }
    Out* out = static_cast<Out*>(work.out.data) + i * work.out.row + first;
    UNROLLED for (int j = 0; j < kVectors; ++j) {
      write(values[j], out + j * V::kLanes, lanes);
      V::fetch_for_later(out + work.rows * work.out.row + j * V::kLanes);
    }
  }
}

template <typename V, typename Addend, typename Out>
void rescale_as(const Rescaling work) {
  if (work.columns == V::kPanelVectors * V::kLanes)
    return rescale_vectors<V, Addend, Out, V::kPanelVectors>(work, 0, V::kLanes);
  for (Index at = 0; at < work.columns; at += V::kLanes)
    rescale_vectors<V, Addend, Out, 1>(work, at, lanes_at<V>(at, work.columns));
}

template <typename V>
void rescale(const Rescaling& work) {
  with_type(work.addend.grid, [&](auto in) {
    with_type(work.out.grid, [&](auto out) { rescale_as<V, decltype(in), decltype(out)>(work); });
  });
}

template <typename V>
void widen(const std::uint8_t* in, Index count, std::int16_t* out) {
  for (Index i = 0; i < count; ++i) out[i] = in[i];
}

/// It includes zero. Both ends are NaN unless every value is finite.
template <typename V>
Bounds range(const float* in, Index count) {
  V high = {}, negated = {}, check = {};
  for_each_vector<V>(count, [&](Index at, Index lanes) {
    const V value = V::load(in + at, lanes);
    high = high.at_least(value);
    negated = negated.at_least(V::all(0) - value);
    check = check + value * V::all(0);
  });
  return {check.sum() - negated.top(), check.sum() + high.top()};
}

template <typename V>
void transpose(Index rows, Index columns, const float* in, Index in_row, float* out,
               Index out_row) {
  for (Index top = 0; top < rows; top += V::kLanes) {
    const Index height = lanes_at<V>(top, rows);
    for (Index left = 0; left < columns; left += V::kLanes) {
      const Index width = lanes_at<V>(left, columns);
      V square[V::kLanes];
      UNROLLED for (int i = 0; i < V::kLanes; ++i) {
        square[i] = i < height ? V::load(in + (top + i) * in_row + left, width) : V{};
      }
      V::transpose(square);
      UNROLLED for (int i = 0; i < V::kLanes; ++i) {
        if (i < width) square[i].store(out + (left + i) * out_row + top, height);
      }
    }
  }
}

/// The coefficients are from the highest power down.
template <typename V, int kCount>
INLINED V polynomial(V x, const float (&coefficients)[kCount]) {
  V sum = V::all(coefficients[0]);
  UNROLLED for (int i = 1; i < kCount; ++i) sum = fma(sum, x, V::all(coefficients[i]));
  return sum;
}

// The best fit to 2^f for |f| <= 1/2, within 2e-8.
constexpr float kPowerFit[] = {
    1.53533639e-4F, 1.33988776e-3F, 9.61843738e-3F, 5.55033246e-2F, 0.240226479F, 0.693147203F, 1};
// Adding this rounds a number, and leaves its power's exponent in the lowest bits.
constexpr float kRounding = 0x1.8p23F + 127;

/// For x <= 0. It is zero where it would be subnormal.
template <typename V>
INLINED V two_to_the(V x) {
  const V shifted = x + V::all(kRounding), whole = shifted - V::all(kRounding);
  const V power = polynomial(x - whole, kPowerFit) * shifted.low_bits_as_exponent();
  return power.zero_where_less(x, V::all(-126));
}

/// The same of e. Far below zero, x / ln 2 as a float would have too few digits.
template <typename V>
INLINED V e_to_the(V x) {
  const V per_ln2 = V::all(1.44269504F);
  const V shifted = fma(x, per_ln2, V::all(kRounding)), whole = shifted - V::all(kRounding);
  const V rest = fma(whole, V::all(2.12194440e-4F), fma(whole, V::all(-0.693359375F), x));
  const V power = polynomial(rest * per_ln2, kPowerFit) * shifted.low_bits_as_exponent();
  return power.zero_where_less(x, V::all(-87.3F));
}

template <typename V>
void gelu(const float* in, Index count, float* out) {
  // log2 of the normal distribution's tail beyond t, for t <= 6. That gives the tail within 5e-8.
  constexpr float kFit[] = {-9.93280651e-7F, 1.73484514e-5F, -8.43099333e-5F,
                            -3.69666261e-4F, 7.34154973e-3F, -5.26650734e-2F,
                            -0.459162116F,   -1.15110922F,   -1};
  // In two loops, since the processor could not look far enough ahead in one.
  constexpr Index kRun = 32 * V::kLanes;
  const V zero = V::all(0), far = V::all(6);
  V powers[kRun / V::kLanes];
  for (Index left = count; left > 0; left -= kRun, in += kRun, out += kRun) {
    const Index some = left < kRun ? left : kRun;
    for_each_vector<V>(some, [&](Index at, Index lanes) {
      const V x = V::load(in + at, lanes);
      powers[at / V::kLanes] = polynomial(x.at_least(zero - x).within(zero, far), kFit);
    });
    for_each_vector<V>(some, [&](Index at, Index lanes) {
      const V x = V::load(in + at, lanes);
      const V tail = two_to_the(powers[at / V::kLanes]).zero_where_less(far, x.at_least(zero - x));
      (x * (tail + fma(tail, V::all(-2), V::all(1)).zero_where_less(x, zero)))
          .store(out + at, lanes);
    });
  }
}

}  // namespace mxnet::core::tiles
