#pragma once

namespace mxnet::core {

/// The physical cores that this process may use. CMake compiles the system's own cores_*.cc.
int usable_cores();

}  // namespace mxnet::core
