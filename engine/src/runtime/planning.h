// The passes that turn the steps of a graph into a plan, in the order that they run. Each has a
// file of its own name.
#pragma once

#include "graph/passes.h"
#include "runtime/weights.h"

namespace mxnet::core {

/// Chooses each step's kernel, and puts a reorder wherever a kernel wants another layout.
Plan lay_out(const Graph& graph, const std::vector<Step>& steps, Weights& weights);

/// Merges chains of actions that run faster depth-first, a band of rows at a time.
void band(Plan& plan);

/// Memory planning: assigns each slot an offset. Slots with disjoint lifetimes share memory.
void place(Plan& plan);

}  // namespace mxnet::core
