// The input and weight gradients of a depthwise layer in one pass, with the latter in registers.
#pragma once

#include "kernels/common/micro_io.h"

namespace mxnet::core::micro {

template <typename V, int kTaps>
NOT_INLINED void add_taps(const TapGradients work, const TapGradients::Tap* taps) {
  const float *grads[kTaps], *next = work.data + work.pixels * work.step;
  UNROLLED for (int i = 0; i < kTaps; ++i) grads[i] = taps[i].grad_out;
  const bool is_first = taps == work.taps;
  for (Index at = 0; at < work.channels; at += V::kLanes) {
    const auto with = [&](Index lanes) {
      V sums[kTaps], weights[kTaps];
      UNROLLED for (int i = 0; i < kTaps; ++i) {
        sums[i] = V::load(taps[i].grad_weights + at, lanes);
        weights[i] = V::load(taps[i].weights + at, lanes);
      }
      const Index end = at + work.pixels * work.channels;
      for (Index from = at, to = at; from != end; from += work.channels, to += work.step) {
        const V value = V::load(work.data + to, lanes);
        V total = is_first ? V{} : V::load(work.grad_data + to, lanes);
        UNROLLED for (int i = 0; i < kTaps; ++i) {
          const V grad = V::load(grads[i] + from, lanes);
          total = fma(grad, weights[i], total);
          sums[i] = fma(grad, value, sums[i]);
        }
        total.store(work.grad_data + to, lanes);
        V::prefetch_l2(next + to);
        V::prefetch_l2(work.grad_data + (next - work.data) + to);
        V::prefetch_l2(grads[0] + (end - at) + from);
      }
      UNROLLED for (int i = 0; i < kTaps; ++i) sums[i].store(taps[i].grad_weights + at, lanes);
    };
    at + V::kLanes <= work.channels ? with(V::kLanes) : with(work.channels - at);
  }
}

template <typename V>
void tap_gradients(const TapGradients& work) {
  constexpr int kMost = 9;
  if (work.count == 0) {
    for (Index i = 0; i < work.pixels; ++i)
      std::memset(work.grad_data + i * work.step, 0, static_cast<std::size_t>(work.channels) * 4);
  }
  for (Index first = 0; first < work.count; first += kMost) {
    with_count<kMost>(work.count - first, [&](auto taps) {
      add_taps<V, decltype(taps)::kIs>(work, work.taps + first);
    });
  }
}

}  // namespace mxnet::core::micro
