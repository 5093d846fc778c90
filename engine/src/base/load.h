#pragma once

namespace mxnet::core {

/// This Call's share, from 1 to `most`, of the CPUs that other processes left idle in the last 0.1
/// s. A larger thread team would wait at each loop for its descheduled threads.
int spare_threads(int most);

}  // namespace mxnet::core
