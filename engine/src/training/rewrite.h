#pragma once

#include "graph/graph.h"

namespace mxnet::core::training {

/// Rewrites an inferred graph for a Tape and the calling thread's thread count. Layers use the
/// core's own kernels, and images stay NHWC between them. The values then have their physical
/// shapes, so no other pass can run on the result.
Graph rewritten(Graph graph);

}  // namespace mxnet::core::training
