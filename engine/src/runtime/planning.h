// The passes that turn the steps of a graph into a plan, in the order that they run. Each has a
// file of its own name.
#pragma once

#include "graph/passes.h"
#include "runtime/weights.h"

namespace mxnet::core {

/// Chooses each step's kernel, and puts a reorder wherever a kernel wants another layout.
Plan lay_out(const Graph& graph, const std::vector<Step>& steps, Weights& weights);

/// Joins runs of actions that are faster a band of rows at a time.
void band(Plan& plan);

/// Gives each slot its place in memory. Slots that are not needed at the same time share theirs.
void place(Plan& plan);

}  // namespace mxnet::core
