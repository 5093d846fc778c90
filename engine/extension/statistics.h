// Stock's BatchNorm moves its statistics in the backward pass. To MXNet an extension's backward
// pass only reads, so mxnet_core_hooks puts it between two calls of an operator that counts as
// writing them. The first also tells what MXNet does not: how this pass was called.
#pragma once

#include "operators/operator.h"

namespace mxnet::core::extension {

/// The attribute of a node whose backward passes are so enclosed.
constexpr const char* kEnclosed = "__core_enclosed__";

/// What the latest such call said of the statistic at this address, if it is the first of two.
std::optional<Learning> learning_of(const void* statistic);

void register_statistics();

}  // namespace mxnet::core::extension
