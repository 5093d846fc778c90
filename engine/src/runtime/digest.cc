#include "runtime/digest.h"

#include <array>
#include <cstring>

#include "base/parallel.h"
#include "kernels/common/microkernels.h"
#include "simd/loops.h"

namespace mxnet::core {
namespace {

// Each step is invertible, so a change to any one word always changes the result.
template <typename T>
T mix(T state, T word) {
  state = (state ^ word) * static_cast<T>(0x9E3779B97F4A7C15U);
  return state ^ (state >> (4 * sizeof(T)));
}

// Reads the block as several concurrent streams, which gives a core more memory bandwidth.
std::uint64_t digest_of_block(const float* data, Index count) {
  constexpr Index kRuns = micro::kStreams, kWidth = 16, kLanes = kRuns * kWidth;
  std::array<std::uint64_t, kLanes / 2> pairs;
  simd::run([=, &pairs] {
    std::array<std::uint32_t, kLanes> lanes{};
    const auto take = [&](const float* words, std::uint32_t* states, Index size) {
      for (Index lane = 0; lane < size; ++lane) {
        std::uint32_t word = 0;
        std::memcpy(&word, words + lane, sizeof word);
        states[lane] = mix(states[lane] + 1, word);
      }
    };
    const Index length = count / kLanes * kWidth;
    for (Index at = 0; at < length; at += kWidth) {
      for (Index run = 0; run < kRuns; ++run)
        take(data + run * length + at, lanes.data() + run * kWidth, kWidth);
    }
    take(data + kRuns * length, lanes.data(), count % kLanes);
    std::memcpy(pairs.data(), lanes.data(), sizeof pairs);
  });
  std::uint64_t digest = 0;
  for (const std::uint64_t pair : pairs) digest = mix(digest, pair);
  return digest;
}

}  // namespace

std::uint64_t digest_of(const float* data, Index count) {
  constexpr Index kTask = 16 * kBlock;
  std::vector<std::uint64_t> parts(static_cast<std::size_t>(count / kTask + 1));
  for_each_block(count, kTask, [&](Index first, Index size) {
    parts.data()[first / kTask] = digest_of_block(data + first, size);
  });
  auto digest = static_cast<std::uint64_t>(count);
  for (const std::uint64_t part : parts) digest = mix(digest, part);
  return digest;
}

}  // namespace mxnet::core
