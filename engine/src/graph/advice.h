// What a model's weights tell of its inputs, for descriptions and for errors.
#pragma once

#include "graph/graph.h"
#include "mxnet_core/model.h"

namespace mxnet::core {

/// The inputs and the outputs, with what is known of each without a call.
void describe_ends(Graph graph, Description& description);

/// What is wrong with the inputs' shapes, which the graph has, after a run's `error`. Empty if that
/// is not known.
std::string misfit_of(Graph graph, const std::string& error);

/// A sentence, with the full stop before it, that names the last values which do not depend on
/// these. Empty if there are none.
std::string outputs_without(const Graph& graph, const std::vector<ValueId>& blocked);

}  // namespace mxnet::core
