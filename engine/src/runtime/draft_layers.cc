#include "graph/int8.h"
#include "kernels/common/sliding.h"
#include "kernels/gemm/gemm.h"
#include "kernels/layers/select.h"
#include "runtime/drafts.h"

namespace mxnet::core {

kernels::Fusion LayerDrafts::precision_of(const Node& node) {
  kernels::Fusion fusion;
  fusion.constant_weights = graph_.has_constant_weights(node);
  fusion.are_finite = [&] { return weights_.are_finite(graph_, node.inputs[1]); };
  fusion.int8 = node.has(kInt8) && fusion.constant_weights && fusion.are_finite();
  fusion.bfloat16 = graph_.bfloat16;
  return fusion;
}

kernels::Fusion LayerDrafts::fusion_of(const Step& step) {
  kernels::Fusion fusion = precision_of(graph_.nodes[step.nodes[0]]);
  fusion.sum = step.addend.has_value();
  fusion.bounds = kernels::bounds_of(step.activation);
  fusion.out = step.quant;
  return fusion;
}

kernels::Kernel LayerDrafts::kernel_for(const Node& node, const kernels::Fusion& fusion,
                                        kernels::Layout given) {
  const ValueId in = node.inputs[0];
  const Shape &data = graph_.shape(in), &weight = graph_.shape(node.inputs[1]);
  if (const auto* param = node.as<ConvolutionParam>())
    return kernels::convolution(describe_convolution(*param, data, weight), fusion, given);
  if (const auto* param = node.as<DeconvolutionParam>())
    return kernels::deconvolution(describe_deconvolution(*param, data, weight), fusion, given);
  // Reordering quantized data dequantizes it, so it arrives as floats.
  return kernels::fully_connected({graph_.size(in) / weight[1], weight[1], weight[0]}, fusion,
                                  given.block == 1 ? given.quant : kernels::QuantParams());
}

bool LayerDrafts::reads_bfloat16(const Step& step) {
  const Node& node = graph_.nodes[step.nodes[0]];
  if (step.kind != Step::kLayer || !node.as<ConvolutionParam>()) return false;
  const kernels::Layout given{graph_.shape(node.inputs[0])[1], micro::kBfloat16};
  return kernel_for(node, fusion_of(step), given).data == given;
}

void LayerDrafts::round_early(std::vector<Step>& steps) {
  std::vector<std::vector<Step*>> rounding(graph_.values.size());
  for (Step& step : steps) {
    const Node& node = graph_.nodes[step.nodes[0]];
    node.naming_errors([&] {
      if (reads_bfloat16(step)) rounding[node.inputs[0]].push_back(&step);
    });
  }
  const std::vector<int> readers = graph_.readers();
  for (Step& step : steps) {
    const ValueId out = graph_.nodes[step.nodes.back()].outputs[0];
    const std::size_t count = rounding[out].size();
    if (count == 0 || kernels::in_bytes(step.quant)) continue;
    if (static_cast<int>(count) == readers[out] &&
        (step.kind == Step::kLayer || step.kind == Step::kNorm || step.formula != 0))
      step.quant = micro::kBfloat16;
    for (Step* reader : rounding[out]) reader->shares_rounded = count > 1;
  }
}

Draft LayerDrafts::layer(const Step& step) {
  const Node& node = graph_.nodes[step.nodes[0]];
  kernels::Fusion fusion = fusion_of(step);
  if (step.addend) fusion.addend = slots_.layout_of(*step.addend).quant;
  kernels::Layout given = slots_.layout_of(node.inputs[0]);
  if (step.shares_rounded && slots_.has_channels_last(node.inputs[0]))
    given.quant = micro::kBfloat16;
  const kernels::Kernel kernel = kernel_for(node, fusion, given);
  const Index filters =
      node.is_layer() ? graph_.shape(node.inputs[1])[0] : graph_.shape(node.outputs[0])[1];
  plan_.other_bytes += kernel.code_bytes + 4 * filters;
  Draft draft{{slots_.in(kernel.data, slots_.of(node.inputs[0]))}};
  draft.note = kernel.name;
  if (step.addend) {
    draft.overwrites = draft.inputs.size();
    draft.inputs.push_back(slots_.in({kernel.out.block, kernel.addend}, slots_.of(*step.addend)));
  }
  const Node* norm = step.norm ? &graph_.nodes[*step.norm] : nullptr;
  draft.use(kernel,
            actions::layer_operands(fusion.sum, parameters(node, node.inputs.size() - 1, norm,
                                                           filters, kernel.packing, draft.inputs)));
  return draft;
}

std::optional<Draft> LayerDrafts::recurrent(const Node& node) {
  const kernels::Fusion precision = precision_of(node);
  if (graph_.size(node.inputs[0]) == 0 || !(precision.int8 || kernels::prefer_own_kernels()))
    return std::nullopt;
  const auto rnn = std::make_shared<const kernels::PackedRnn>(
      *node.as<RnnParam>(), graph_.shape(node.inputs[0]), precision);
  Draft draft{{slots_.plain(node.inputs[0])}};
  slots_.append_plain(node, 2, draft.inputs);
  draft.note = rnn->name();
  draft.own_loops = true;
  draft.run = actions::recurrent(rnn, node.inputs.size() > 3,
                                 parameters(node, 1, nullptr, 1, rnn->packing(), draft.inputs));
  return draft;
}

actions::Prepare LayerDrafts::parameters(const Node& node, std::size_t count, const Node* norm,
                                         Index filters, const Packing& packing,
                                         std::vector<SlotId>& inputs) {
  if (graph_.has_constant_weights(node)) {
    const Array bias(DType::kFloat32, {filters});
    count > 1 ? convert(graph_.array(node.inputs[2]), bias) : fill(bias, 0);
    const Prepared fixed{weights_.fixed(graph_, node.inputs[1], packing),
                         {bias.memory(), bias.data()}};
    return [fixed](Frame& /*frame*/, Prepared& /*kept*/) -> const Prepared& { return fixed; };
  }
  std::vector<SlotId> own;
  for (std::size_t i = 1; i <= count; ++i) own.push_back(slots_.plain(node.inputs[i]));
  if (norm != nullptr) slots_.append_plain(*norm, 1, own);
  // The slices of a batch, and the steps of a recurrent cell, prepare their parameters once.
  auto& shared = preparations_[{own, norm != nullptr ? norm->op.get() : nullptr, packing.form}];
  if (!shared) {
    shared = std::make_shared<actions::Preparation>(actions::Preparation{
        plan_.prepared_count++, weights_.changing(), filters, count > 1,
        norm != nullptr ? std::optional(*norm->as<BatchNormParam>()) : std::nullopt});
  }
  inputs.insert(inputs.end(), own.begin(), own.end());
  return actions::variable_parameters(packing, inputs.size() - own.size(), shared);
}

}  // namespace mxnet::core
