// Between lib_api.h's callbacks and our operators.
#pragma once

#include <mxnet/lib_api.h>

#include "operators/catalogue.h"

namespace mxnet::core::extension {

using RawShapes = std::vector<std::vector<unsigned int>>;

/// Turns an exception into a message that MXNet raises in Python.
ext::MXReturnValue guarded(const std::function<void()>& body);

/// The attribute of a node that could not honour grad_req="add", and so refuses a backward pass.
constexpr const char* kForwardOnly = "__core_forward_only__";

/// The attribute of a node whose input gradients each go to one MXNet node, and so are never summed
/// in place; see symbol/guards.cc.
constexpr const char* kShielded = "__core_shielded__";

/// The attribute of an imperative (mx.nd) call, which MXNet neither recomputes nor asks to
/// accumulate a gradient in place.
constexpr const char* kImperative = "__core_imperative__";

/// The state that MXNet owns for a node with the attributes `raw`, and calls for each pass.
ext::CustomStatefulOp* as_state(const RawAttributes& raw, OperatorPointer op);

/// Converts MXNet's type flag. It rejects floats other than float32, which the core would not
/// compute in their own precision, and bool, which MXNet cannot pass to an extension.
DType dtype_in_mxnet(int flag);

/// Gradients are for float32, and an `integer` input is then int32 or int64.
void require_trainable(DType type, bool integer);

void register_operators();

/// The backends of optimize_for.
void register_backend();

}  // namespace mxnet::core::extension
