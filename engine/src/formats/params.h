#pragma once

#include "formats/source.h"
#include "mxnet_core/model.h"

namespace mxnet::core {

/// A file of mx.nd.save, from any version of MXNet.
struct ArrayFile {
  std::vector<NamedArray> arrays;
  /// The 48-bit stamp from Model::save, or 0. It is stored in a reserved field that MXNet ignores.
  std::uint64_t stamp = 0;
};

ArrayFile read_arrays(Source& source);

void write_arrays(const ArrayFile& contents, std::ostream& file);

}  // namespace mxnet::core
