// The settings of MXNet under which an extension's gradients can be wrong.
#pragma once

#include <string>

namespace mxnet::core::extension {

/// When an array has 8 or more readers, MXNet has each backward pass accumulate its gradient in
/// place. It does not tell an extension, so all terms but the last would be lost. This raises the
/// limit, unless the user has set it. MXNet reads it once, when it first sums gradients.
void keep_gradient_sums_out_of_place();

// Each returns a reason not to train on the core, or null. The first two read the environment, so
// do not call them on MXNet's worker threads: the user's thread may be changing it.
const char* why_mirroring_breaks_gradients();
const char* why_cap_breaks_gradients();
/// The first call binds an executor, to see whether MXNet had read its limit already.
const char* why_late_loading_breaks_gradients();
/// The first objection of the three, or null.
const char* why_stock_must_train();

/// Prints to stderr, once for each distinct text.
void warn(const std::string& text);

}  // namespace mxnet::core::extension
