#pragma once

#include <string>

namespace mxnet::core::threading {

/// The file name of the loaded library that serves OpenMP, or "" if there is none.
std::string openmp_library();

/// From now on, the child of a fork can run loops. A thread that forks calls `ended`, as it may
/// lose its team. Only the first call counts.
void end_teams_at_forks(void (*ended)());

}  // namespace mxnet::core::threading
