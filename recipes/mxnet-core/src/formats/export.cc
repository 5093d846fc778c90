#include "formats/export.h"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <random>
#include <set>
#include <system_error>

#include "formats/params.h"
#include "formats/source.h"
#include "formats/symbol.h"
#include "fused/panels.h"
#include "graph/int8.h"

namespace mxnet::core {
namespace {

// As a kWeightsOp reads them, if that gives the very same weights.
std::optional<std::pair<Array, Array>> as_integers(const Array& weights) {
  if (weights.size() == 0 || weights.shape().empty()) return std::nullopt;
  const Index filters = weights.shape()[0], size = weights.size() / filters;
  const Array integers(DType::kInt8, weights.shape()), sizes(DType::kFloat32, {filters});
  for (Index filter = 0; filter < filters; ++filter) {
    const float* own = weights.data() + filter * size;
    const float largest = sizes.data()[filter] = fused::largest_size(own, size);
    std::int8_t* out = integers.data<std::int8_t>() + filter * size;
    for (Index i = 0; i < size; ++i) {
      out[i] = fused::weight_integer(own[i], largest);
      if (fused::weight_of(out[i], largest) != own[i]) return std::nullopt;
    }
  }
  return std::pair{integers, sizes};
}

class Exporter {
 public:
  explicit Exporter(const Graph& graph) : graph_(graph), entries_(graph.values.size()) {
    symbol.numpy_shapes = graph.numpy_shapes;
    for (const ValueId id : graph.inputs) {
      const Value& value = graph.values[id];
      entries_[id] = variable(value.name, value.type);
    }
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

  // Of a constant whose elements have been dropped, since only its shape is read.
  Entry stand_in(ValueId id) {
    const ArrayType& type = graph_.values[id].type;
    return append({"_zeros",
                   graph_.values[id].name,
                   {{"shape", to_string(type.shape)}, {"dtype", name_of(type.type)}}});
  }

  void add(const Node& node) {
    SymbolNode saved{node.kind, node.name, *node.attributes};
    for (const ValueId id : node.inputs) {
      const bool dropped = graph_.is_constant(id) && !graph_.values[id].array;
      saved.inputs.push_back(dropped ? stand_in(id)
                                     : entry(id, node.has(kInt8) && saved.inputs.size() == 1));
    }
    if (node.is_layer()) {
      saved.attributes["no_bias"] = node.inputs.size() > 2 ? "False" : "True";
      // It may have taken in a BatchNorm, whose output keeps its name.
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

// A file beside the target, which is removed unless it takes the target's place.
class Draft {
 public:
  Draft(const std::filesystem::path& target, const std::function<void(std::ostream&)>& write)
      : target_(target), own_{target} {
    own_.path += "." + std::to_string(std::random_device()()) + ".part";
    own_.path = openable(own_.path);
    std::ofstream file(own_.path, std::ios::binary);
    if (file) write(file);
    if (file) file.close();
    if (!file) throw std::system_error(errno, std::generic_category(), in_utf8(target));
  }

  void finish() const {
    std::error_code error;
    std::filesystem::rename(own_.path, openable(target_), error);
    if (error) throw std::system_error(error, in_utf8(target_));
  }

 private:
  struct Passing {
    ~Passing() {
      std::error_code ignored;
      std::filesystem::remove(path, ignored);
    }

    std::filesystem::path path;
  };

  std::filesystem::path target_;
  Passing own_;
};

}  // namespace

void export_model(const Graph& graph, const std::map<std::string, Array>& defaults,
                  const std::filesystem::path& symbol, const std::filesystem::path& params) {
  // weakly_canonical walks a path from its root, which the prefix of a long one hides.
  const auto whole = [](const std::filesystem::path& file) {
    const std::filesystem::path prefixed = openable(file);
    return prefixed == file ? std::filesystem::weakly_canonical(file) : prefixed;
  };
  if (whole(symbol) == whole(params))
    refuse("the symbol and the parameters need a file each, and both are " + in_utf8(symbol));
  for (const std::filesystem::path& file : {symbol, params}) {
    if (std::filesystem::is_directory(openable(file)))
      throw std::system_error(std::make_error_code(std::errc::is_a_directory), in_utf8(file));
  }
  Exporter model(graph);
  for (const auto& [name, array] : defaults) model.arrays.push_back({"arg:" + name, array});
  const Draft text(symbol, [&](std::ostream& file) { file << to_json(model.symbol, true); });
  const Draft arrays(params, [&](std::ostream& file) { write_arrays(model.arrays, file); });
  arrays.finish();
  text.finish();
}

}  // namespace mxnet::core
