// Elementwise microkernels.
#pragma once

#include "kernels/common/micro_io.h"
#include "simd/exp.h"

namespace mxnet::core::micro {

template <typename V, typename In, typename Out>
void map_as(const Map work) {
  const Reader<V, In> read(work.in.quant);
  const Writer<V, Out> write(work.out.quant, work.bounds);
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
  with_type<V>(work.in.quant, [&](auto in) {
    with_type<V>(work.out.quant, [&](auto out) { map_as<V, decltype(in), decltype(out)>(work); });
  });
}

template <typename V, int kCount>
INLINED void follow(const Instruction& step, const float* other, Index lanes, V (&values)[kCount]) {
  const auto each = [&](const auto& function) {
    if (step.operand == 0) {
      UNROLLED for (V& value : values) value = function(value, V::all(step.scalar));
    } else {
      UNROLLED for (int j = 0; j < kCount; ++j) {
        values[j] = function(values[j], V::load(other + j * V::kLanes, lanes));
      }
    }
  };
  switch (step.code) {
    case Instruction::kAdd:
      return each([](V a, V b) { return a + b; });
    case Instruction::kSubtract:
      return each([](V a, V b) { return a - b; });
    case Instruction::kMultiply:
      return each([](V a, V b) { return a * b; });
    case Instruction::kDivide:
      return each([](V a, V b) { return a / b; });
    case Instruction::kClamp:
      UNROLLED for (V& value : values) {
        value = value.within(V::all(step.bounds.low), V::all(step.bounds.high));
      }
  }
}

template <typename V, typename Out, int kCount>
INLINED void chain_vectors(const Chain& work, const Writer<V, Out>& write, Index at, Index lanes) {
  V values[kCount];
  UNROLLED for (int j = 0; j < kCount; ++j) {
    values[j] = V::load(work.in[0] + at + j * V::kLanes, lanes);
  }
  for (const Instruction* step = work.first; step != work.end; ++step)
    follow(*step, work.in[step->operand] + at, lanes, values);
  Out* const out = static_cast<Out*>(work.out) + at;
  UNROLLED for (int j = 0; j < kCount; ++j) {
    (sizeof(Out) == 1 ? write.bounded(values[j]) : values[j]).store(out + j * V::kLanes, lanes);
  }
}

template <typename V>
void chain(const Chain& given) {
  // Enough vectors to amortise decoding an instruction.
  constexpr int kTile = 8;
  with_type<V>(given.quant, [work = given](auto type) {
    using Out = decltype(type);
    const Writer<V, Out> write(work.quant, kUnbounded);
    Index at = 0;
    for (; at + kTile * V::kLanes <= work.count; at += kTile * V::kLanes)
      chain_vectors<V, Out, kTile>(work, write, at, V::kLanes);
    for (; at < work.count; at += V::kLanes)
      chain_vectors<V, Out, 1>(work, write, at, lanes_at<V>(at, work.count));
  });
}

template <typename V>
void widen(const std::uint8_t* in, Index count, std::int16_t* out) {
  for (Index i = 0; i < count; ++i) out[i] = in[i];
}

/// The minimum and maximum, widened to include zero. Both are NaN unless every value is finite.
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

/// Requires inputs <= 0.
template <typename V>
void exponentials(const float* in, Index count, float* out) {
  for_each_vector<V>(count, [&](Index at, Index lanes) {
    exp_nonpositive(V::load(in + at, lanes)).store(out + at, lanes);
  });
}

template <typename V>
void sigmoid(const float* in, Index count, float* out) {
  const V zero = V::all(0), one = V::all(1);
  for_each_vector<V>(count, [&](Index at, Index lanes) {
    const V x = V::load(in + at, lanes), e = exp_nonpositive(x.where_less(x, zero, zero - x));
    (e.where_less(x, zero, one) / (one + e)).store(out + at, lanes);
  });
}

template <typename V>
void hyperbolic_tangent(const float* in, Index count, float* out) {
  // A fit to (tanh(x) - x) / x^3 in x^2, for |x| < 5/8, where 1 - e would lose precision.
  constexpr float kFit[] = {-0.00576579245F, 0.0207000524F, -0.053761173F, 0.133317485F,
                            -0.333332956F};
  const V zero = V::all(0), one = V::all(1);
  for_each_vector<V>(count, [&](Index at, Index lanes) {
    const V x = V::load(in + at, lanes), square = x * x;
    const V e = exp_nonpositive(x * V::all(2).where_less(x, zero, V::all(-2)));
    const V outer = (e - one).where_less(x, zero, one - e) / (one + e);
    const V inner = x * fma(square, polynomial(square, kFit), one);
    inner.where_less(square, V::all(0.625F * 0.625F), outer).store(out + at, lanes);
  });
}

template <typename V>
void elu(const float* in, Index count, float above, float below, float* out) {
  // Taylor's series of (e^x - 1) / x, for x > -0.35, where the subtraction would lose precision.
  constexpr float kSeries[] = {1.0F / 5040, 1.0F / 720, 1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1};
  for_each_vector<V>(count, [&](Index at, Index lanes) {
    const V x = V::load(in + at, lanes), negative = V::all(0).where_less(V::all(0), x, x);
    const V less_one = (exp_nonpositive(negative) - V::all(1))
                           .where_less(x, V::all(-0.35F), negative * polynomial(negative, kSeries));
    (x * V::all(above)).where_less(V::all(0), x, less_one * V::all(below)).store(out + at, lanes);
  });
}

template <typename V>
void softplus(const float* in, Index count, float* out) {
  // log(1 + e) is 2 atanh(s), where s = e / (2 + e) is at most 1/3. This is its series in s^2.
  constexpr float kSeries[] = {2.0F / 15, 2.0F / 13, 2.0F / 11, 2.0F / 9,
                               2.0F / 7,  2.0F / 5,  2.0F / 3,  2};
  const V zero = V::all(0);
  for_each_vector<V>(count, [&](Index at, Index lanes) {
    const V x = V::load(in + at, lanes), e = exp_nonpositive(x.where_less(x, zero, zero - x));
    const V s = e / (V::all(2) + e);
    fma(s, polynomial(s * s, kSeries), x.at_least(zero)).store(out + at, lanes);
  });
}

template <typename V>
void gelu(const float* in, Index count, float* out) {
  // A polynomial fit to log2 of the normal distribution's upper tail on [0, 6]. The tail's error is
  // below 5e-8.
  constexpr float kFit[] = {-9.93280651e-7F, 1.73484514e-5F, -8.43099333e-5F,
                            -3.69666261e-4F, 7.34154973e-3F, -5.26650734e-2F,
                            -0.459162116F,   -1.15110922F,   -1};
  // Two loops, since a single dependency chain would be too long for out-of-order execution.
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
      const V tail =
          exp2_nonpositive(powers[at / V::kLanes]).zero_where_less(far, x.at_least(zero - x));
      (x * (tail + fma(tail, V::all(-2), V::all(1)).zero_where_less(x, zero)))
          .store(out + at, lanes);
    });
  }
}

}  // namespace mxnet::core::micro
