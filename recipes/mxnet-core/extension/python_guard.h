#pragma once

namespace mxnet::core::extension {

/// optimize_for takes the address of each array without waiting for it, before it calls any
/// extension. If the engine is just then making that array's first write, both allocate, and the
/// values are lost. So, in a Python process, this wraps Symbol.optimize_for to wait for the arrays
/// when the backend is ours.
void make_optimize_for_wait();

}  // namespace mxnet::core::extension
