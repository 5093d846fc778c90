#include "backends/numerics.h"

namespace mxnet::core::numerics {

int set_threads(int /*threads*/) { return 0; }

std::optional<MklInfo> mkl_info() { return std::nullopt; }

}  // namespace mxnet::core::numerics
