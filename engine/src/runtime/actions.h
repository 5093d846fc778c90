// Factories for the actions of a plan. Each comment lists the inputs that the action expects,
// already in the layouts that it needs.
#pragma once

#include "graph/passes.h"
#include "kernels/attention/attention.h"
#include "kernels/rnn/packed.h"
#include "kernels/stage/bands.h"
#include "runtime/weights.h"

namespace mxnet::core::actions {

/// The operator's own inputs.
Run single(OperatorPointer op);

/// The same, with these physical shapes for the first input and the one output.
Run single(OperatorPointer op, Shape data, Shape out);

/// Inputs: the memory that the view addresses.
Run gather(const View& view);

/// Inputs: any number, which it copies end to end.
Run copy();
Run move(Move reorder);

/// Inputs: the parts. `axis` and `parts` describe their physical layout.
Run concat(Index axis, Shapes parts);

/// Inputs: the data. `data` and `out` are the physical shapes.
Run pool(PoolingParam param, Shape data, Shape out);

/// The data, and gamma, beta, mean and variance.
Run norm(const Graph& graph, const Node& node, const Activation& activation, Index block);

Run kernel(const kernels::Kernel& kernel, Bind bind);

/// Inputs: those of Action::members.
Run in_bands(kernels::Bands bands);

/// The data.
Bind data_alone();

/// Gives a layer's packed weights and bias. If nothing else owns them, it puts them into `kept`.
using Prepare = std::function<const Prepared&(Frame&, Prepared& kept)>;

/// The data, the addend if the kernel sums, and then those of `prepare`.
Bind layer_operands(bool sum, Prepare prepare);

/// The data, the state, the cell if there is one, and then those of `prepare`.
Run recurrent(std::shared_ptr<const kernels::PackedRnn> rnn, bool has_cell, Prepare prepare);

/// For a kernels::Formula: passes the inputs from `first` on as Operands::others.
Bind with_others(std::size_t first, Bind bind);

/// For kernels::mapping or kernels::joining. Inputs: `parts` data tensors, then gamma, beta, mean
/// and variance.
Bind norm_operands(const Graph& graph, const Node& node, std::size_t parts);

/// For kernels::joining: passes the first `parts` inputs as its list of data addresses.
Bind with_parts(std::size_t parts, Bind bind);

/// Folds and packs non-constant parameters into Frame::prepared. Inputs: the weight, any bias, and
/// any BatchNorm's four parameters.
struct Preparation {
  std::size_t place;
  WeightCache& cache;
  Index filters;
  bool has_bias;
  std::optional<BatchNormParam> norm;
  /// How many actions use the result. The last one releases it.
  std::size_t uses = 0;
};

/// The Preparation's inputs start at `first`.
Prepare variable_parameters(const Packing& packing, std::size_t first,
                            const std::shared_ptr<Preparation>& preparation);

/// The query, key and value, then any mask, and then any lengths.
Run attention(const Graph& graph, const Step& step);

}  // namespace mxnet::core::actions
