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

/// Lends memory for the length of a call, since fresh pages cost a fault each. It keeps up to
/// 512 MB, and must outlive what it lends. Any thread may use it.
class Pool {
 public:
  /// For the kernels' scratch memory, and the extension.
  static Pool& shared();

  Buffer borrow(Index floats);

 private:
  std::pair<Index, Buffer> take(Index floats);
  void give_back(Index floats, Buffer buffer);

  std::mutex mutex_;
  std::multimap<Index, Buffer> idle_;
  Index total_ = 0;
};

inline Buffer borrow(Index floats) { return Pool::shared().borrow(floats); }

}  // namespace mxnet::core
