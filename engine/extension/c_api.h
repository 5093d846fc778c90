// MXNet's C API, in the process that has loaded us.
#pragma once

#include <mxnet/c_api.h>

namespace mxnet::core::extension {

void* address_in_mxnet(const char* name);

/// Throws MXNet's message unless `status` is 0.
void require_success(int status);

}  // namespace mxnet::core::extension

/// Python loads libmxnet with RTLD_LOCAL, so its functions cannot simply be linked to.
#define MXNET_CORE_C_API(name) reinterpret_cast<decltype(&(name))>(address_in_mxnet(#name))
