#pragma once

namespace mxnet::core {

/// Within a Call: its share of the processors that other processes have left in the last 0.1 s,
/// from 1 to `most`. A team with more threads would wait at each loop for those that cannot run.
int spare_threads(int most);

}  // namespace mxnet::core
