// Uninitialised memory, aligned to a cache line.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "mxnet_core/tensor.h"

namespace mxnet::core {

using Buffer = std::shared_ptr<float>;

constexpr Index floats_for(Index bytes) { return (bytes + 3) / 4; }

Buffer allocate(Index floats);

/// glibc keeps what is freed between blocks in use, and arrays that grow never fit there again.
void release_free_pages();

/// Lends memory for the length of a call, since fresh pages cost a fault each. It must outlive
/// what it lends. Any thread may use it.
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

/// Scratch memory. As far as it fits a cache, a thread gets back what it had before: that is in its
/// own cache, and no other thread waits for the same lock.
Buffer borrow(Index floats);

}  // namespace mxnet::core
