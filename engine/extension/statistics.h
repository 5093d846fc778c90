// MXNet's BatchNorm updates its running mean and variance in the backward pass. But MXNet's
// scheduler treats an extension's backward pass as read-only, so mxnet_core_hooks brackets it with
// two calls of an operator that is declared to write them. The first call also passes the mode of
// the backward pass, which MXNet does not.
#pragma once

#include "operators/operator.h"

namespace mxnet::core::extension {

/// The attribute of a node whose backward passes are bracketed in this way.
constexpr const char* kEnclosed = "__core_enclosed__";

/// The mode that the opening call set for the statistic at this address, until the closing call.
std::optional<BatchNormBackwardMode> batch_norm_mode_of(const void* statistic);

void register_statistics();

}  // namespace mxnet::core::extension
