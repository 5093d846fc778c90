#include "kernels/common/sliding.h"

#include <limits>

#include "base/checks.h"

namespace mxnet::core {

Shape per_axis(const char* op, const char* name, const Shape& values, std::size_t axes,
               Index least) {
  // Keeps the arithmetic on windows from overflowing.
  constexpr Index kLargest = std::numeric_limits<std::int32_t>::max();
  Shape result = values.empty() ? Shape(axes, least) : values;
  if (result.size() != axes) {
    refuse(op, name + (" " + to_string(values)) + " needs one value for each of " +
                   std::to_string(axes) + " spatial axes");
  }
  for (const Index value : result) {
    if (value < least || value > kLargest) {
      refuse(op, name + (" " + to_string(values)) + " needs values from " + std::to_string(least) +
                     " to " + std::to_string(kLargest));
    }
  }
  return result;
}

void check_kernel(const char* op, const Shape& kernel, const Shape& data) {
  if (kernel.empty() || kernel.size() > 3) {
    refuse(op, "kernel " + to_string(kernel) + " needs 1 to 3 axes");
  }
  per_axis(op, "kernel", kernel, kernel.size(), 1);
  element_count(data);
  if (data.size() != kernel.size() + 2) {
    refuse(op, "data has shape " + to_string(data) + ", but kernel " + to_string(kernel) +
                   " needs " + std::to_string(kernel.size() + 2) + " axes");
  }
}

void check_groups(const char* op, Index groups, Index channels, Index filters) {
  if (groups < 1 || channels % groups != 0 || filters % groups != 0) {
    refuse(op, "cannot split " + std::to_string(channels) + " channels and " +
                   std::to_string(filters) + " filters into " + std::to_string(groups) + " groups");
  }
}

ConvolutionParam completed(const char* op, const ConvolutionParam& param, std::size_t axes) {
  return {per_axis(op, "stride", param.stride, axes, 1),
          per_axis(op, "dilate", param.dilate, axes, 1), per_axis(op, "pad", param.pad, axes, 0),
          param.groups};
}

Shape kernel_of(const char* op, const Shape& weight) {
  if (weight.size() < 3) {
    refuse(op, "weight has shape " + to_string(weight) + ", expected 3 to 5 axes");
  }
  return spatial(weight);
}

}  // namespace mxnet::core
