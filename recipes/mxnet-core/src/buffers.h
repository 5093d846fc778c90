// Uninitialised memory, aligned to a cache line.
#pragma once

#include <memory>

#include "mxnet_core/tensor.h"

namespace mxnet::core {

using Buffer = std::shared_ptr<float>;

Buffer allocate(Index floats);

/// For the length of a call. It goes back to a pool, since fresh pages cost a fault each.
Buffer borrow(Index floats);

}  // namespace mxnet::core
