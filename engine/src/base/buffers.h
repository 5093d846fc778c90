// Uninitialised memory, aligned to a cache line.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "mxnet_core/tensor.h"

namespace mxnet::core {

using Buffer = std::shared_ptr<float>;

constexpr Index floats_for(Index bytes) { return (bytes + 3) / 4; }

/// Rounds a number of floats up to whole cache lines.
constexpr Index whole_lines(Index floats) { return (floats + 15) / 16 * 16; }

Buffer allocate(Index floats);

/// Returns free heap pages to the system. glibc keeps the holes between live blocks, and arrays
/// that keep growing never fit into them again.
void release_free_pages();

/// A thread-safe pool of reusable buffers, which avoids page faults on fresh memory. It must
/// outlive the buffers that it lends.
class Pool {
 public:
  explicit Pool(Index kept_bytes = Index{512} << 20) : kept_floats_(floats_for(kept_bytes)) {}

  /// For the extension, and the kernels' larger scratch memory.
  static Pool& shared();

  Buffer borrow(Index floats);

 private:
  std::pair<Index, Buffer> take(Index floats);
  void give_back(Index floats, Buffer buffer);

  Index kept_floats_;
  std::mutex mutex_;
  std::multimap<Index, Buffer> idle_;
  Index total_ = 0;
};

/// Scratch memory. Cache-sized requests come from a per-thread pool, so the memory is likely still
/// in that thread's cache and the lock is uncontended.
Buffer borrow(Index floats);

}  // namespace mxnet::core
