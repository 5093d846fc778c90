#pragma once

#include "graph/kept_kernel.h"
#include "graph/plan.h"

namespace mxnet::core::extension {

/// inference::digest_of an input of the graph, by its place among the inputs.
using InputDigest = std::function<std::uint64_t(std::size_t)>;

/// Runs a plan: fused, in oneDNN's layouts, and dropping each value after its last reader.
void infer(const Plan& plan, const std::vector<Shape>& shapes, const Forward& call,
           const InputDigest& digest, KeptKernels& kernels);

}  // namespace mxnet::core::extension
