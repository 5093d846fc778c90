// Between lib_api.h's callbacks and our operators.
#pragma once

#include <mxnet/lib_api.h>

#include "operator.h"

namespace mxnet::core::extension {

using RawShapes = std::vector<std::vector<unsigned int>>;

/// Turns an exception into a message that MXNet raises in Python.
ext::MXReturnValue guarded(const std::function<void()>& body);

/// The attribute of a node that could not honour grad_req="add", and so refuses a backward pass.
constexpr const char* kForwardOnly = "__core_forward_only__";

/// Makes an operator, and offers it these attributes for its Mode.
using Maker = std::function<std::unique_ptr<Operator>(const RawAttributes&)>;

/// The state that MXNet owns for a node with the attributes `raw`, and calls for each pass.
ext::CustomStatefulOp* as_state(const RawAttributes& raw, Maker make);

/// Whether MXNet's `type` is float32 or, for an `integer` input, int32 or int64.
bool has_type(int type, bool integer);
void require_type(int type, bool integer);

void register_operators();

/// The backends of optimize_for.
void register_backend();

}  // namespace mxnet::core::extension
