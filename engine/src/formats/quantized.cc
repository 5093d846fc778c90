// Imports models that MXNet quantized. Its quantized operators pass each value as integers plus a
// min and a max. Each becomes its float operator, plus a kQuantizeOp if its range is calibrated.
#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>

#include "formats/symbol.h"
#include "graph/int8.h"
#include "kernels/conv/patches.h"

namespace mxnet::core {
namespace {

using micro::QuantParams;

bool ends_with(const std::string& text, std::string_view end) {
  return text.size() >= end.size() && text.compare(text.size() - end.size(), end.size(), end) == 0;
}

// Empty for a node that is not quantized.
std::string float_operator(const SymbolNode& node) {
  static const std::map<std::string, std::string> kPlain = {
      {"_contrib_dequantize", "identity"},
      {"_contrib_quantize", "identity"},
      {"_contrib_quantize_asym", "identity"},
      {"_contrib_quantize_v2", "identity"},
      {"_contrib_quantized_act", "Activation"},
      {"_contrib_quantized_batch_norm", "BatchNorm"},
      {"_contrib_quantized_concat", "Concat"},
      {"_contrib_quantized_conv", "Convolution"},
      {"_contrib_quantized_elemwise_add", "elemwise_add"},
      {"_contrib_quantized_elemwise_mul", "elemwise_mul"},
      {"_contrib_quantized_embedding", "Embedding"},
      {"_contrib_quantized_flatten", "Flatten"},
      {"_contrib_quantized_fully_connected", "FullyConnected"},
      {"_contrib_quantized_pooling", "Pooling"},
      {"_contrib_quantized_rnn", "RNN"},
      {"_contrib_requantize", "identity"}};
  if (const auto found = kPlain.find(node.op); found != kPlain.end()) return found->second;
  const bool fused = node.op.rfind("_sg_mkldnn_", 0) == 0 &&
                     Attributes(node.attributes).boolean("quantized").value_or(false);
  return fused ? node.op : "";
}

bool gives_floats(const SymbolNode& node) {
  return node.op == "_contrib_dequantize" || node.op == "_contrib_quantized_rnn" ||
         Attributes(node.attributes).boolean("enable_float_output").value_or(false);
}

// MXNet quantizes symmetrically to int8, or to uint8 with a zero point of 0.
std::optional<QuantParams> calibrated_quant(const SymbolNode& node) {
  Attributes attributes(node.attributes);
  const auto low = attributes.real("min_calib_range"), high = attributes.real("max_calib_range");
  // Only an RNN reads the output of quantize_asym, and RNNs run in float32.
  if (!low || !high || node.op == "_contrib_quantize_asym") return std::nullopt;
  const auto type = attributes.choice("out_type", {"auto", "int8", "uint8"}).value_or("auto");
  const double size = std::clamp(std::max(std::abs(*low), std::abs(*high)), 1e-30, 1e30);
  const bool is_unsigned = type == "uint8" || (type == "auto" && *low >= 0);
  return QuantParams{static_cast<float>(size / (is_unsigned ? 255 : 127)),
                     is_unsigned ? 0.0F : 128.0F};
}

void mark_layers(SymbolNode& node) {
  if (node.op == "Convolution" || node.op == "FullyConnected") node.attributes[kInt8] = "True";
  for (Symbol& body : node.subgraphs)
    std::for_each(body.nodes.begin(), body.nodes.end(), mark_layers);
}

class Rewriter {
 public:
  explicit Rewriter(Symbol& symbol)
      : symbol_(symbol), integers_(symbol.nodes.size()), quants_(symbol.nodes.size()) {
    for (std::size_t place = 0; place < symbol.nodes.size(); ++place) {
      if (symbol.nodes[place].is_variable()) variables_[symbol.nodes[place].name] = place;
    }
  }

  void run() {
    for (std::size_t place = 0; place < integers_.size(); ++place) {
      const SymbolNode& node = symbol_.nodes[place];
      if (node.is_variable()) continue;
      naming(printable(node.op) + " " + printable(node.name), [&] {
        const std::string op = float_operator(node);
        op.empty() ? require_floats(node.inputs) : rewrite(place, op);
      });
    }
    naming("an output", [&] { require_floats(symbol_.heads); });
  }

 private:
  void require_floats(const std::vector<Entry>& entries) const {
    for (const Entry& entry : entries) {
      if (!integers_[entry.node]) continue;
      refuse("it reads " + printable(symbol_.nodes[entry.node].name) +
             " without a dequantize, and the core's integer values differ from MXNet's");
    }
  }

  Entry append(SymbolNode node) {
    symbol_.nodes.push_back(std::move(node));
    return {symbol_.nodes.size() - 1};
  }

  bool is_range(const Entry& entry) const {
    const SymbolNode& node = symbol_.nodes[entry.node];
    return node.is_variable()
               ? ends_with(node.name, "_quantize_min") || ends_with(node.name, "_quantize_max")
               : integers_[entry.node] && entry.output > 0;
  }

  // Dequantizes a parameter that MXNet saved as int8 with separate _min and _max arrays.
  Entry as_floats(const Entry& entry) {
    const std::string name = symbol_.nodes[entry.node].name;
    const auto low = variables_.find(name + "_min"), high = variables_.find(name + "_max");
    if (!symbol_.nodes[entry.node].is_variable() || !ends_with(name, "_quantize") ||
        low == variables_.end() || high == variables_.end()) {
      return entry;
    }
    const Entry negated = append({"negative", name + "_negated", {}, {{low->second}}});
    const Entry size = append({"_maximum", name + "_size", {}, {negated, {high->second}}});
    return append({kWeightsOp, name + "_floats", {}, {entry, size}});
  }

  // For an operator that only moves or selects values: parameters that cover all input ranges.
  std::optional<QuantParams> common_quant(const std::vector<Entry>& inputs) const {
    micro::Bounds range{0, 0};
    for (const Entry& input : inputs) {
      const std::optional<QuantParams>& quant = quants_[input.node];
      if (!quant || inputs.size() == 1) return quant;
      range = {std::min(range.low, -quant->zero_point * quant->scale),
               std::max(range.high, (255 - quant->zero_point) * quant->scale)};
    }
    return kernels::quant_params_for(range);
  }

  void rewrite(std::size_t place, const std::string& op) {
    SymbolNode node = symbol_.nodes[place];
    while (!node.inputs.empty() && is_range(node.inputs.back())) node.inputs.pop_back();
    if (op == "identity") node.inputs.resize(std::min<std::size_t>(node.inputs.size(), 1));
    integers_[place] = !gives_floats(node);
    const bool picks = op == "Activation" || op == "Concat" || op == "Flatten" || op == "Pooling";
    if (integers_[place])
      quants_[place] = picks ? common_quant(node.inputs) : calibrated_quant(node);
    for (Entry& input : node.inputs) input = as_floats(input);
    node.op = op;
    for (const char* note :
         {"min_calib_range", "max_calib_range", "out_type", "enable_float_output", "quantized"}) {
      node.attributes.erase(note);
    }
    mark_layers(node);
    if (const std::optional<QuantParams> quant = quants_[place]) {
      const std::string name = node.name + "_int8";
      node = {kQuantizeOp, name, attributes_of(*quant), {append(std::move(node))}};
    }
    symbol_.nodes[place] = std::move(node);
  }

  Symbol& symbol_;
  std::unordered_map<std::string, std::size_t> variables_;
  /// For each node: whether MXNet's result is quantized, and its scale and zero point if static.
  std::vector<bool> integers_;
  std::vector<std::optional<QuantParams>> quants_;
};

}  // namespace

Symbol import_quantized(Symbol symbol) {
  Rewriter(symbol).run();
  return pruned(std::move(symbol));
}

}  // namespace mxnet::core
