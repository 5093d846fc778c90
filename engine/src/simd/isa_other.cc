#include "tiles/best.h"

namespace mxnet::core::tiles {

const Kernels& best() {
  static const Kernels kernels = portable();
  return kernels;
}

}  // namespace mxnet::core::tiles
