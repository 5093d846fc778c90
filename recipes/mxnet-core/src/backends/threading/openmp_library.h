#pragma once

#include <string>

namespace mxnet::core::threading {

/// The file name of the loaded library that serves OpenMP, or "" if there is none.
std::string openmp_library();

/// From now on, the child of a fork can run loops.
void survive_forks();

}  // namespace mxnet::core::threading
