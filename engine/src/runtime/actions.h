// What the actions of a plan do. Each says which inputs it expects, in the layouts that it needs.
#pragma once

#include "graph/passes.h"
#include "kernels/attention/attention.h"
#include "kernels/stage/bands.h"
#include "runtime/weights.h"

namespace mxnet::core::actions {

/// The operator's own inputs.
Run single(OperatorPointer op);

/// Its inputs, one after the other.
Run copy();
Run move(Move reorder);

/// Along an axis of the parts as they lie in memory, where they have these shapes.
Run concat(Index axis, Shapes parts);

/// The data, which has these shapes, in and out, as it lies in memory.
Run pool(PoolingParam param, Shape data, Shape out);

/// The data, and gamma, beta, mean and variance.
Run norm(const Graph& graph, const Node& node, const Activation& activation, Index block);

Run kernel(const kernels::Kernel& kernel, Bind bind);

/// Those of its members.
Run in_bands(kernels::Bands bands);

/// The data, and the addend if the kernel sums.
Bind fixed_operands(bool sum, Prepared prepared = {});

/// For kernels::mapping or kernels::joining: so many inputs of data, and then as `norm`.
Bind norm_operands(const Graph& graph, const Node& node, std::size_t parts);

/// For kernels::joining, whose data is so many of the first inputs.
Bind with_parts(std::size_t parts, Bind bind);

/// The weight, any bias, and any norm's four parameters. It leaves the result in Frame::prepared.
struct Preparation {
  std::size_t place;
  WeightCache& cache;
  bool has_bias;
  std::optional<BatchNormParam> norm;
  /// How many actions use the result. The last of them lets it go.
  std::size_t uses = 0;
};

/// The data, the addend if the kernel sums, and then the Preparation's.
Bind changing_operands(const Packing& packing, bool sum,
                       const std::shared_ptr<Preparation>& preparation);

/// The query, key and value, then any mask, and then any lengths.
Run attention(const Graph& graph, const Step& step);

}  // namespace mxnet::core::actions
