#pragma once

#include <vector>

namespace mxnet::core::extension {

/// In a Python process that has imported MXNet, runs the package mxnet_core_hooks.
void install_python_hooks();

struct PythonModule {
  const char* name;
  const char* source;
};

/// The embedded sources of mxnet_core_hooks/. CMake generates this function.
std::vector<PythonModule> python_modules();

}  // namespace mxnet::core::extension
