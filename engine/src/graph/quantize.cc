#include <algorithm>
#include <cmath>
#include <iomanip>
#include <map>
#include <set>
#include <sstream>

#include "graph/int8.h"
#include "kernels/conv/patches.h"
#include "kernels/gemm/panels.h"
#include "kernels/layers/select.h"

namespace mxnet::core {
namespace {

Array rounded(const Array& weights) {
  const Array result(DType::kFloat32, weights.shape());
  const Index filters = weights.shape()[0], size = weights.size() / filters;
  for (Index i = 0; i < filters; ++i) {
    const float* own = weights.data() + i * size;
    const float largest = kernels::largest_size(own, size);
    if (!std::isfinite(largest)) refuse("a weight is not finite");
    std::transform(own, own + size, result.data() + i * size, [&](float weight) {
      return kernels::weight_of(kernels::weight_integer(weight, largest), largest);
    });
  }
  return result;
}

class Quantizer {
 public:
  Quantizer(Graph& graph, const Observations& seen)
      : graph_(graph),
        seen_(seen),
        makers_(graph.values.size()),
        readers_(graph.readers()),
        quants_(graph.values.size()),
        exact_(graph.values.size()) {
    for (const Node& node : graph.nodes) {
      for (const ValueId id : node.outputs) makers_[id] = &node;
    }
    for (const ValueId id : graph.outputs) exact_[origin(id)] = true;
  }

  // Returns whether it chose any.
  bool choose_layers(const std::set<std::string>& left) {
    bool any = false;
    for (Node& node : graph_.nodes) {
      if (!node.has_packed_weights() || left.count(node.name) != 0 || !gains(node)) continue;
      node.naming_errors([&] { choose(node); });
      any = true;
    }
    return any;
  }

  // Marks the values that must also stay in float. Apart from int8 convolutions, only adds,
  // poolings and concats of their results may read a quantized value.
  void find_float_readers() {
    std::vector<bool> from_int8(graph_.values.size());
    for (const Node& node : graph_.nodes) {
      const bool among_int8 = std::all_of(node.inputs.begin(), node.inputs.end(),
                                          [&](ValueId id) { return bool{from_int8[origin(id)]}; });
      const bool takes_bytes = among_int8 && (node.as<role::Sum>() || node.as<PoolingParam>() ||
                                              node.as<role::Concat>());
      from_int8[node.outputs[0]] =
          wants_bytes(node) || takes_bytes || (among_int8 && node.as<Activation>());
      if (takes_bytes || origin(node.outputs[0]) != node.outputs[0]) continue;
      for (std::size_t i = wants_bytes(node) ? 1 : 0; i < node.inputs.size(); ++i) {
        if (node.op->reads(i)) exact_[origin(node.inputs[i])] = true;
      }
    }
  }

  // Quantization commutes with max pooling and concat, so their inputs can be quantized already.
  void spread_quants() {
    for (auto node = graph_.nodes.rbegin(); node != graph_.nodes.rend(); ++node) {
      const auto* pooling = node->as<PoolingParam>();
      const bool picks = node->as<role::Concat>() || (pooling && pooling->type == pooling->kMax);
      const ValueId out = node->outputs[0];
      if (!picks || !quants_[out] || exact_[out]) continue;
      for (const ValueId input : node->inputs) {
        const ValueId from = origin(input);
        if (readers_[input] != 1 || readers_[from] != 1 || graph_.is_constant(from)) continue;
        quants_[from] = quants_[out];
        exact_[from] = false;
      }
    }
  }

  void add_nodes() {
    std::vector<Node> nodes;
    std::map<ValueId, ValueId> on_quant;
    const auto add = [&](ValueId id) {
      const std::optional<micro::QuantParams>& quant = quants_[id];
      if (!quant) return;
      const std::string name = graph_.values[id].name + "_int8";
      on_quant[id] = graph_.add({name + "_output"});
      nodes.push_back(Node::made(name, kQuantizeOp, attributes_of(*quant), {id}, on_quant[id]));
    };
    std::for_each(graph_.inputs.begin(), graph_.inputs.end(), add);
    for (Node node : graph_.nodes) {
      for (std::size_t i = 0; i < node.inputs.size(); ++i) {
        const ValueId from = origin(node.inputs[i]);
        if (on_quant.count(from) != 0 && (!exact_[from] || (wants_bytes(node) && i == 0)))
          node.inputs[i] = on_quant[from];
      }
      nodes.push_back(node);
      std::for_each(node.outputs.begin(), node.outputs.end(), add);
    }
    graph_.nodes = std::move(nodes);
  }

 private:
  static bool wants_bytes(const Node& node) {
    return node.has(kInt8) && (node.as<ConvolutionParam>() || node.as<DeconvolutionParam>());
  }

  // The value's source, looking through identity nodes.
  ValueId origin(ValueId id) const {
    while (makers_[id] != nullptr && makers_[id]->as<role::Identity>() &&
           makers_[id]->kind != "Cast" && makers_[id]->kind != "amp_cast") {
      id = makers_[id]->inputs[0];
    }
    return id;
  }

  std::optional<micro::Bounds> range_of(ValueId id) const {
    while (!seen_[id] && makers_[id] != nullptr &&
           (makers_[id]->as<role::Identity>() || makers_[id]->as<role::Reshape>())) {
      id = makers_[id]->inputs[0];
    }
    const std::optional<Observed>& seen = seen_[id];
    return seen ? std::optional(seen->range) : std::nullopt;
  }

  // Whether the layer is worth quantizing. FullyConnected and RNN need no calibration: they compute
  // a scale and zero point per row at run time, which is more precise than one per tensor.
  bool gains(const Node& node) const {
    if (!graph_.has_constant_weights(node) || graph_.size(node.inputs[1]) == 0) return false;
    const Shape& weight = graph_.shape(node.inputs[1]);
    if (const auto* param = node.as<ConvolutionParam>())
      return kernels::gains_from_int8(*param, weight, false) && range_of(node.inputs[0]);
    if (const auto* param = node.as<DeconvolutionParam>())
      return kernels::gains_from_int8(param->convolution, weight, true) && range_of(node.inputs[0]);
    return node.as<RnnParam>() || weight.size() == 2;
  }

  ValueId add_constant(const std::string& name, const Array& array, DType type) {
    makers_.push_back(nullptr);
    exact_.push_back(false);
    return graph_.add_constant(name, array, type);
  }

  // The other layers' weights do not have a row for each filter, and are rounded as they are
  // packed.
  void round_weights(Node& node) {
    const std::string name = graph_.values[node.inputs[1]].name;
    const DType type = graph_.values[node.inputs[1]].type.type;
    const auto [known, is_new] = rounded_.try_emplace(node.inputs[1]);
    if (is_new) known->second = add_constant(name, rounded(graph_.array(node.inputs[1])), type);
    const std::optional<Observed>& data = seen_[origin(node.inputs[0])];
    if (data && node.as<ConvolutionParam>()) {
      const Array bias = corrected_bias(graph_, node, graph_.array(known->second), *data);
      node.inputs.resize(3);
      node.inputs[2] = add_constant(node.name + "_corrected_bias", bias, type);
    }
    node.inputs[1] = known->second;
  }

  void choose(Node& node) {
    node.set(kInt8, "True");
    if (node.is_layer()) round_weights(node);
    const std::optional<micro::Bounds> range = range_of(node.inputs[0]);
    if (!range || !wants_bytes(node)) return;
    if (!std::isfinite(range->high - range->low)) refuse("on the samples its data is not finite");
    // An empty range gives no scale for other inputs.
    if (range->high == range->low)
      refuse("on the samples its data is all zeros. Give other samples, or name it in exclude");
    quants_[origin(node.inputs[0])] = kernels::quant_params_for(*range);
  }

  Graph& graph_;
  const Observations& seen_;
  std::vector<const Node*> makers_;
  std::vector<int> readers_;
  std::vector<std::optional<micro::QuantParams>> quants_;
  /// For each value, whether all readers but the int8 convolutions need it unquantized.
  std::vector<bool> exact_;
  std::map<ValueId, ValueId> rounded_;
};

}  // namespace

RawAttributes attributes_of(micro::QuantParams quant) {
  std::ostringstream step;
  step.imbue(std::locale::classic());
  step << std::setprecision(9) << quant.scale;
  return {{"step", step.str()}, {"zero", std::to_string(static_cast<int>(quant.zero_point))}};
}

void quantize(Graph& graph, const Observations& seen, const std::vector<std::string>& left) {
  std::set<std::string> layers;
  for (const Node& node : graph.nodes) {
    if (node.has(kInt8) || node.kind == kQuantizeOp) refuse("it is quantized already");
    if (node.has_packed_weights()) layers.insert(node.name);
  }
  for (const std::string& name : left) {
    if (layers.count(name) == 0)
      refuse("it has no Convolution, Deconvolution, FullyConnected or RNN named " +
             printable(name));
  }
  Quantizer quantizer(graph, seen);
  if (!quantizer.choose_layers({left.begin(), left.end()})) {
    refuse(
        "it has no layer to quantize. A Convolution needs samples. Layers in exclude stay in "
        "float32, and so do those with no int8 kernel, such as most grouped ones");
  }
  quantizer.find_float_readers();
  quantizer.spread_quants();
  quantizer.add_nodes();
  graph.drop_unread();
}

}  // namespace mxnet::core
