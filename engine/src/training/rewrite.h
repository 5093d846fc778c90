#pragma once

#include "graph/graph.h"

namespace mxnet::core::training {

/// An inferred graph that gives the same on a Tape, on the calling thread's number of threads. Its
/// layers are on our own kernels, and its images keep the channels last from one to the next. The
/// shapes of its values say how they lie, so no other pass can run on it.
Graph rewritten(Graph graph);

}  // namespace mxnet::core::training
