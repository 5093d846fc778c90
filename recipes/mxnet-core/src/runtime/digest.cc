#include "runtime/digest.h"

#include <array>
#include <cstring>

#include "base/parallel.h"
#include "base/simd.h"

namespace mxnet::core {
namespace {

// Each step can be undone, so a change to any one word always changes the result.
template <typename T>
T mix(T state, T word) {
  state = (state ^ word) * static_cast<T>(0x9E3779B97F4A7C15U);
  return state ^ (state >> (4 * sizeof(T)));
}

std::uint64_t digest_of_block(const float* data, Index count) {
  constexpr Index kLanes = 64;
  std::array<std::uint32_t, kLanes> result{};
  simd::run([=, &result] {
    std::array<std::uint32_t, kLanes> lanes{};
    const auto take = [&](Index first, Index size) {
      for (Index lane = 0; lane < size; ++lane) {
        std::uint32_t word = 0;
        std::memcpy(&word, data + first + lane, sizeof word);
        lanes.data()[lane] = mix(lanes.data()[lane] + 1, word);
      }
    };
    for (Index first = 0; first + kLanes <= count; first += kLanes) take(first, kLanes);
    take(count - count % kLanes, count % kLanes);
    result = lanes;
  });
  std::uint64_t digest = 0;
  for (const std::uint32_t lane : result) digest = mix<std::uint64_t>(digest, lane);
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
