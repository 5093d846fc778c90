// The settings of MXNet under which an extension's gradients can be wrong.
#pragma once

#include <string>

namespace mxnet::core::extension {

/// From 8 uses of one array on, MXNet has each backward pass add to the gradient in place. It does
/// not tell an extension so, and all terms but the last would be lost. MXNet reads its limit once,
/// when it first sums gradients. A value that the user has set stands.
void keep_gradient_sums_out_of_place();

// Each gives a reason not to train on the core, or null. The first two read the environment, so
// they are not for MXNet's workers: the user's thread may be writing there.
const char* objection_of_mirroring();
const char* objection_of_cap();
/// The first call binds an executor, to see whether MXNet had read its limit already.
const char* objection_of_late_loading();
/// Any of those.
const char* why_stock_must_train();

/// To the standard error stream, once for each text.
void warn(const std::string& text);

}  // namespace mxnet::core::extension
