#pragma once

#include "formats/source.h"
#include "mxnet_core/model.h"

namespace mxnet::core {

/// A file of mx.nd.save, from any version of MXNet.
std::vector<NamedArray> read_arrays(Source& source);

void write_arrays(const std::vector<NamedArray>& arrays, std::ostream& file);

}  // namespace mxnet::core
