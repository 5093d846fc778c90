#include "base/buffers.h"

#include <array>
#include <atomic>
#include <new>

#ifdef __linux__
#include <sys/mman.h>
#endif
#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace mxnet::core {
namespace {

constexpr std::align_val_t kCacheLine{64};

// Requests transparent huge pages, which avoid most of the page faults of loading a model.
void ask_for_large_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef __linux__
  constexpr std::size_t kLargePage = std::size_t{2} << 20;
  if (std::align(kLargePage, kLargePage, memory, bytes) != nullptr) {
    madvise(memory, bytes / kLargePage * kLargePage, MADV_HUGEPAGE);
  }
#endif
}

constexpr Index kMostOwnBytes = Index{2} << 20;

struct alignas(128) OwnPool {
  Pool pool{8 * kMostOwnBytes};
};

// Pools are assigned round-robin, so short-lived threads leave only a bounded number behind.
Pool& own_pool() {
  // Never destroyed, like the shared one.
  static auto* const pools = new std::array<OwnPool, 64>;
  static std::atomic<std::size_t> threads{0};
  thread_local const std::size_t own = threads++ % pools->size();
  return (*pools)[own].pool;
}

}  // namespace

Buffer allocate(Index floats) {
  const std::size_t bytes = static_cast<std::size_t>(floats) * sizeof(float);
  void* memory = ::operator new(bytes, kCacheLine);
  ask_for_large_pages(memory, bytes);
  return {static_cast<float*>(memory), [](float* own) { ::operator delete(own, kCacheLine); }};
}

void release_free_pages() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

Pool& Pool::shared() {
  // Never destroyed: MXNet's workers may still run an operator while the process exits.
  static auto* const pool = new Pool;
  return *pool;
}

Buffer borrow(Index floats) {
  return (floats <= floats_for(kMostOwnBytes) ? own_pool() : Pool::shared()).borrow(floats);
}

Buffer Pool::borrow(Index floats) {
  // A small request would only tie up a large buffer.
  if (floats < 16384) return allocate(floats);
  auto taken = take(floats);
  float* memory = taken.second.get();
  return {memory, [this, taken = std::move(taken)](float* /*memory*/) mutable {
            give_back(taken.first, std::move(taken.second));
          }};
}

// Returns the smallest idle buffer that fits. If none does, a new one replaces the largest, so the
// pool never holds more buffers than were once in use together.
std::pair<Index, Buffer> Pool::take(Index floats) {
  const std::lock_guard lock(mutex_);
  if (!idle_.empty()) {
    const auto fit = idle_.lower_bound(floats);
    auto node = idle_.extract(fit != idle_.end() ? fit : std::prev(fit));
    total_ -= node.key();
    if (node.key() >= floats) return {node.key(), std::move(node.mapped())};
  }
  return {floats, allocate(floats)};
}

void Pool::give_back(Index floats, Buffer buffer) {
  const std::lock_guard lock(mutex_);
  if (total_ + floats > kept_floats_) return;
  try {
    idle_.emplace(floats, std::move(buffer));
    total_ += floats;
  } catch (const std::bad_alloc&) {
    // A deleter calls this, and must not throw. The buffer is freed instead.
    return;
  }
}

}  // namespace mxnet::core
