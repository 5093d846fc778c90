#pragma once

#include <string>

namespace mxnet::core::threading {

/// The file name of the loaded library that serves OpenMP, or "" if there is none.
std::string openmp_library();

/// Makes parallel loops safe in a forked child. The forking thread calls `ended`, since it may lose
/// its thread team. Only the first call has an effect.
void end_teams_at_forks(void (*ended)());

}  // namespace mxnet::core::threading
