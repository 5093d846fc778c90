#pragma once

#include "vendor/layers.h"

namespace mxnet::core::kernels {

/// The layers on matrix products alone, for a build without oneDNN. All is row-major.
const layers::Library& gemm_library();

}  // namespace mxnet::core::kernels
