// The engine's results as JSON, for Python to parse. A struct is an array of its fields.
#pragma once

#include "mxnet_core/model.h"

namespace mxnet::core::python {

std::string json_of(const Description& all);
std::string json_of(const std::vector<StepTime>& times);
std::string json_of(const std::map<std::string, std::string>& attributes);

}  // namespace mxnet::core::python
