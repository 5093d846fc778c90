#pragma once

#include "tiles/kernels.h"

namespace mxnet::core::tiles {

/// For this processor, and within ONEDNN_MAX_CPU_ISA. CMake compiles one of best_*.cc.
const Kernels& best();

/// About what one core has to itself.
inline Index cache_bytes() { return Index{best().lanes < 16 ? 512 : 1024} << 10; }

}  // namespace mxnet::core::tiles
