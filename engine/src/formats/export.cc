#include "formats/export.h"

#include <algorithm>
#include <set>
#include <sstream>

#include "formats/replacement.h"
#include "formats/symbol.h"
#include "graph/int8.h"
#include "kernels/gemm/panels.h"

namespace mxnet::core {
namespace {

// The int8 weights and per-filter maxima for a kWeightsOp, if they reproduce the weights exactly.
std::optional<std::pair<Array, Array>> as_integers(const Array& weights) {
  if (weights.size() == 0 || weights.shape().empty()) return std::nullopt;
  const Index filters = weights.shape()[0], size = weights.size() / filters;
  const Array integers(DType::kInt8, weights.shape()), sizes(DType::kFloat32, {filters});
  for (Index filter = 0; filter < filters; ++filter) {
    const float* own = weights.data() + filter * size;
    const float largest = sizes.data()[filter] = kernels::largest_size(own, size);
    std::int8_t* out = integers.data<std::int8_t>() + filter * size;
    for (Index i = 0; i < size; ++i) {
      out[i] = kernels::weight_integer(own[i], largest);
      if (kernels::weight_of(out[i], largest) != own[i]) return std::nullopt;
    }
  }
  return std::pair{integers, sizes};
}

class Exporter {
 public:
  Exporter(const Graph& graph, const std::vector<std::string>& unused_inputs)
      : graph_(graph),
        entries_(graph.values.size()),
        names_(unused_inputs.begin(), unused_inputs.end()) {
    symbol.saved_format = kSavedFormat;
    symbol.numpy_shapes = graph.numpy_shapes;
    for (const ValueId id : graph.inputs) {
      const Value& value = graph.values[id];
      entries_[id] = variable(value.name, value.type);
      if (!value.has_declared_type) symbol.nodes.back().attributes.erase("__dtype__");
      symbol.saved_inputs.push_back(value.name);
    }
    symbol.saved_inputs.insert(symbol.saved_inputs.end(), unused_inputs.begin(),
                               unused_inputs.end());
    for (const Node& node : graph.nodes) add(node);
    for (const ValueId id : graph.outputs) symbol.heads.push_back(entry(id, false));
  }

  Symbol symbol;
  std::vector<NamedArray> arrays;

 private:
  Entry append(SymbolNode node) {
    symbol.nodes.push_back(std::move(node));
    return {symbol.nodes.size() - 1};
  }

  Entry variable(const std::string& name, ArrayType type) {
    names_.insert(name);
    RawAttributes notes = {{"__dtype__", std::to_string(static_cast<int>(type.type))}};
    if (!graph_.numpy_shapes)
      std::replace(type.shape.begin(), type.shape.end(), kUnknown, Index{0});
    if (type.shape != Shape{kAnyRank}) notes["__shape__"] = to_string(type.shape);
    return append({"null", name, notes});
  }

  Entry parameter(const std::string& wanted, const Array& array, DType type) {
    std::string name = wanted;
    while (names_.count(name) != 0) name = wanted + "_" + std::to_string(++twins_);
    arrays.push_back({"arg:" + name, array});
    return variable(name, {array.shape(), type});
  }

  Entry entry(ValueId id, bool is_rounded) {
    if (const std::optional<Entry> known = entries_[id]) return *known;
    const Value& value = graph_.values[id];
    const Array& array = graph_.array(id);
    const auto integers = is_rounded ? as_integers(array) : std::nullopt;
    if (!integers) return entries_[id].emplace(parameter(value.name, array, value.type.type));
    return entries_[id].emplace(
        append({kWeightsOp,
                value.name,
                {},
                {parameter(value.name + "_int8", integers->first, DType::kInt8),
                 parameter(value.name + "_largest", integers->second, value.type.type)}}));
  }

  // A placeholder for a constant whose data was dropped because only its shape is read.
  Entry stand_in(ValueId id) {
    const ArrayType& type = graph_.values[id].type;
    return append({"_zeros",
                   graph_.values[id].name,
                   {{"shape", to_string(type.shape)}, {"dtype", name_of(type.type)}}});
  }

  void add(const Node& node) {
    SymbolNode saved{node.kind, node.name, *node.attributes};
    if (node.subgraphs) saved.subgraphs = *node.subgraphs;
    for (const ValueId id : node.inputs) {
      const bool dropped = graph_.is_constant(id) && !graph_.values[id].array;
      saved.inputs.push_back(dropped ? stand_in(id)
                                     : entry(id, node.has(kInt8) && saved.inputs.size() == 1));
    }
    if (node.is_layer()) {
      saved.attributes["no_bias"] = node.inputs.size() > 2 ? "False" : "True";
      // If a BatchNorm was folded into the layer, the output keeps the BatchNorm's name.
      const std::string& output = graph_.values[node.outputs[0]].name;
      saved.name = output.substr(0, output.rfind("_output"));
    }
    const std::size_t place = append(std::move(saved)).node;
    for (std::size_t i = 0; i < node.outputs.size(); ++i) entries_[node.outputs[i]] = {place, i};
  }

  const Graph& graph_;
  std::vector<std::optional<Entry>> entries_;
  std::set<std::string> names_;
  int twins_ = 0;
};

// A nonzero content hash that pairs the two files. Saving a model again gives the same bytes.
std::uint64_t stamp_of(const Symbol& symbol, const std::vector<NamedArray>& arrays) {
  const std::hash<std::string_view> hash;
  std::uint64_t stamp = hash(to_json(symbol, true));
  for (const NamedArray& one : arrays)
    stamp = stamp * 31 + hash({bytes_of(one.array), static_cast<std::size_t>(one.array.bytes())});
  return stamp >> 16U | 1U;
}

}  // namespace

Exported::Exported(const Graph& graph, const std::vector<std::string>& unused_inputs,
                   const std::map<std::string, Array>& defaults) {
  Exporter model(graph, unused_inputs);
  for (const auto& [name, array] : defaults) model.arrays.push_back({"arg:" + name, array});
  const std::uint64_t stamp = model.arrays.empty() ? 0 : stamp_of(model.symbol, model.arrays);
  for (SymbolNode& node : model.symbol.nodes) {
    if (node.is_variable()) node.attributes[kStamp] = std::to_string(stamp);
  }
  symbol_ = to_json(model.symbol, true);
  params_ = {std::move(model.arrays), stamp};
}

void Exported::save(const std::filesystem::path& symbol,
                    const std::filesystem::path& params) const {
  Replacement text(symbol), arrays(params);
  if (text.has_the_target_of(arrays))
    refuse("the symbol and the parameters need a file each, and both are " + in_utf8(symbol));
  text.write([&](std::ostream& file) { file << symbol_; });
  arrays.write([&](std::ostream& file) { write_arrays(params_, file); });
  // Parameters first: if the save stops here, `load` rejects the old symbol by its stamp.
  arrays.finish();
  text.finish();
}

Model::Contents Exported::contents() const {
  std::ostringstream bytes;
  bytes.exceptions(std::ios::badbit);
  write_arrays(params_, bytes);
  return {symbol_, bytes.str()};
}

}  // namespace mxnet::core
