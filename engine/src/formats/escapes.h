#pragma once

#include <string>

namespace mxnet::core {

/// Rewrites the JSON escapes that MXNet's parser lacks: \\u, \\/, \\b and \\f. An invalid escape is
/// left for the parser to reject.
std::string with_plain_escapes(std::string json);

}  // namespace mxnet::core
