// Loops whose results depend on a whole row.
#pragma once

#include <cmath>

#include "tiles/loops/elements.h"

namespace mxnet::core::tiles {

/// Combines `term(at, lanes)` of each vector from `at` to `end`, in four independent chains.
template <typename V, typename Term, typename Combine>
INLINED V fold(Index at, Index end, V start, const Term& term, const Combine& combine) {
  V chains[4] = {start, start, start, start};
  while (at + 4 * V::kLanes <= end) {
    UNROLLED for (int i = 0; i < 4; ++i, at += V::kLanes) {
      chains[i] = combine(chains[i], term(at, V::kLanes));
    }
  }
  for (; at + V::kLanes <= end; at += V::kLanes)
    chains[0] = combine(chains[0], term(at, V::kLanes));
  if (at < end) chains[1] = combine(chains[1], term(at, end - at).first_or(end - at, start));
  return combine(combine(chains[0], chains[1]), combine(chains[2], chains[3]));
}

/// Runs are added in double, so that the error does not grow with the count.
template <typename V, typename Term>
INLINED double sum_of(Index count, const Term& term) {
  constexpr Index kRun = 128 * V::kLanes;
  double total = 0;
  for (Index first = 0; first < count; first += kRun) {
    const Index end = count - first < kRun ? count : first + kRun;
    total += fold(first, end, V{}, term, [](const V& a, const V& b) { return a + b; }).sum();
  }
  return total;
}

/// How far to fetch ahead on a second pass. A short row is in the nearest cache by then.
template <typename V>
INLINED Index next_row(Index count) {
  return count <= 2048 ? count : 0;
}

template <typename V>
Scatter scatter(const float* in, Index count) {
  const auto value = [&](Index at, Index lanes) { return V::load(in + at, lanes); };
  const auto mean = static_cast<float>(sum_of<V>(count, value) / static_cast<double>(count));
  const double squares = sum_of<V>(count, [&](Index at, Index lanes) {
    V::fetch(in + at + next_row<V>(count));
    const V difference = value(at, lanes) - V::all(mean);
    return difference * difference;
  });
  return {mean, squares / static_cast<double>(count)};
}

template <typename V>
void softmax(const Softmax& work) {
  const Index count = work.count;
  const float *const in = work.in, *const mask = work.mask;
  float* const out = work.out;
  // A bare product might be fused with what follows, and so exceed the top by its rounding.
  const auto value = [&, scale = V::all(work.scale)](Index at, Index lanes) {
    return fma(V::load(in + at, lanes), scale, mask != nullptr ? V::load(mask + at, lanes) : V{});
  };
  const V tops = fold(0, count, V::all(-0x1.fffffep127F), value,
                      [](const V& a, const V& b) { return a.at_least(b); });
  const V top = V::all(tops.top()), factor = V::all(work.inverse_temperature);
  const double total = sum_of<V>(count, [&, log = work.log](Index at, Index lanes) {
    V::fetch(in + at + next_row<V>(count));
    const V exponent = (value(at, lanes) - top) * factor, weight = e_to_the(exponent);
    (log ? exponent : weight).store(out + at, lanes);
    return weight;
  });
  const V share = V::all(work.log ? 1 : static_cast<float>(1 / total));
  const V shift = V::all(work.log ? static_cast<float>(-std::log(total)) : 0);
  for_each_vector<V>(count, [&](Index at, Index lanes) {
    fma(V::load(out + at, lanes), share, shift).store(out + at, lanes);
  });
}

}  // namespace mxnet::core::tiles
