#include "inference/weights.h"

#include <array>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "cache.h"
#include "parallel.h"
#include "simd.h"

namespace mxnet::core::inference {
namespace {

struct Packed {
  std::uint64_t digest;
  Buffer memory;
};

Index cache_floats() {
  const char* variable = std::getenv("MXNET_CORE_CACHE_MB");
  const std::string_view text = variable != nullptr ? variable : "1024";
  std::uint32_t megabytes = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), megabytes);
  if (error != std::errc() || end != text.data() + text.size()) {
    throw std::invalid_argument("MXNET_CORE_CACHE_MB is '" + std::string(text) +
                                "', expected a whole number of megabytes");
  }
  return (Index{megabytes} << 20) / Index{sizeof(float)};
}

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

Buffer Weights::scaled() const {
  if (scale.empty()) return {Buffer(), const_cast<float*>(data)};
  Buffer storage = allocate(size);
  const Index width = size / filters;
  for (Index filter = 0; filter < filters; ++filter) {
    const float* row = data + filter * width;
    const float factor = scale.data()[filter];
    simd::fill(width, storage.get() + filter * width, [=](Index i) { return row[i] * factor; });
  }
  return storage;
}

Buffer Weights::packed(Shape form, Index floats, const std::function<void(float*)>& pack) const {
  static auto* const cache = new Cache<Shape, Packed>(cache_floats());
  // Keyed by address, so that new values take the place of the old ones.
  form.push_back(static_cast<Index>(reinterpret_cast<std::uintptr_t>(data)));
  form.push_back(floats);
  const std::uint64_t now =
      mix(digest(), digest_of(scale.data(), static_cast<Index>(scale.size())));
  if (const auto kept = cache->find(form); kept && kept->digest == now) return kept->memory;
  cache->erase(form);
  Buffer memory = allocate(floats);
  pack(memory.get());
  cache->put(form, {now, memory}, floats);
  return memory;
}

}  // namespace mxnet::core::inference
