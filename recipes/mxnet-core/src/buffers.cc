#include "buffers.h"

#include <map>
#include <mutex>
#include <new>

namespace mxnet::core {
namespace {

constexpr std::align_val_t kCacheLine{64};

class Pool {
 public:
  // The smallest idle buffer that fits. If none does, the largest is given up for a new one, so
  // there are never more buffers than were once in use together.
  std::pair<Index, Buffer> take(Index floats) {
    const std::lock_guard lock(mutex_);
    if (!idle_.empty()) {
      const auto fit = idle_.lower_bound(floats);
      auto node = idle_.extract(fit != idle_.end() ? fit : std::prev(fit));
      total_ -= node.key();
      if (node.key() >= floats) return {node.key(), std::move(node.mapped())};
    }
    return {floats, allocate(floats)};
  }

  void give_back(Index floats, Buffer buffer) {
    const std::lock_guard lock(mutex_);
    if (total_ + floats > kLimit) return;
    total_ += floats;
    idle_.emplace(floats, std::move(buffer));
  }

 private:
  static constexpr Index kLimit = (Index{512} << 20) / Index{sizeof(float)};

  std::mutex mutex_;
  std::multimap<Index, Buffer> idle_;
  Index total_ = 0;
};

}  // namespace

Buffer allocate(Index floats) {
  void* memory = ::operator new(static_cast<std::size_t>(floats) * sizeof(float), kCacheLine);
  return {static_cast<float*>(memory), [](float* own) { ::operator delete(own, kCacheLine); }};
}

Buffer borrow(Index floats) {
  // A small request would only tie up a large buffer.
  if (floats < 16384) return allocate(floats);
  // Never destroyed: MXNet's workers may still run an operator while the process exits.
  static auto* const pool = new Pool;
  auto taken = pool->take(floats);
  float* memory = taken.second.get();
  return {memory, [taken = std::move(taken)](float* /*memory*/) mutable {
            pool->give_back(taken.first, std::move(taken.second));
          }};
}

}  // namespace mxnet::core
