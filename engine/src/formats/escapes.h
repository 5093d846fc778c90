#pragma once

#include <string>

namespace mxnet::core {

/// The same JSON with only the escapes that MXNet's parser knows. Other writers also use \\u, \\/,
/// \\b and \\f. One that stands for no character is left for the parser to refuse.
std::string with_plain_escapes(std::string json);

}  // namespace mxnet::core
