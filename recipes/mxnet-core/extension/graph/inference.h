#pragma once

#include "graph/kept_kernel.h"
#include "graph/plan.h"

namespace mxnet::core::extension {

/// Runs a plan: fused, in oneDNN's layouts, and dropping each value after its last reader.
void infer(const Plan& plan, const std::vector<Shape>& shapes, const Forward& call,
           KeptKernels& kernels);

}  // namespace mxnet::core::extension
