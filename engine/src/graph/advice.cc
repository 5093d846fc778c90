#include "graph/advice.h"

#include <algorithm>
#include <map>

#include "graph/passes.h"
#include "kernels/common/strided.h"

namespace mxnet::core {
namespace {

constexpr Index kLongestSide = 1024;
// Bounds the time of the search for sides, in nodes inferred.
constexpr std::size_t kSearchBudget = 2'000'000;

struct Expectation {
  Shape shape = {kAnyRank};
  /// Whether a sample may have any shape with as many values.
  bool is_flattened = false;
  std::vector<std::size_t> spatial = {};
  Index indices = 0;  ///< The rows of the table that it indexes.
};

// What a node with constant weights expects of its first input.
std::optional<Expectation> expected_by(const Graph& graph, const Node& node) {
  if (node.inputs.size() < 2 || !graph.is_constant(node.inputs[1])) return std::nullopt;
  const Shape& weight = graph.shape(node.inputs[1]);
  const auto* convolution = node.as<ConvolutionParam>();
  if ((convolution || node.as<DeconvolutionParam>()) && weight.size() > 2) {
    Expectation image{Shape(weight.size(), kUnknown)};
    image.shape[1] = convolution ? weight[1] * convolution->groups : weight[0];
    for (std::size_t axis = 2; axis < weight.size(); ++axis) image.spatial.push_back(axis);
    return image;
  }
  if (const auto* rnn = node.as<RnnParam>()) {
    const auto count = [&](Index features) {
      return rnn_shapes(*rnn, {1, 1, features}).parameters[0];
    };
    return Expectation{
        {kUnknown, kUnknown,
         std::max<Index>(1, 1 + (element_count(weight) - count(1)) / (count(2) - count(1)))}};
  }
  if (weight.size() != 2) return std::nullopt;
  if (const auto* dense = node.as<FullyConnectedParam>())
    return Expectation{{kUnknown, weight[1]}, dense->flatten};
  return node.kind == "Embedding" ? std::optional(Expectation{{kAnyRank}, false, {}, weight[0]})
                                  : std::nullopt;
}

// The expectation of a node's input, from that of its output, if the node keeps what that says.
std::optional<Expectation> passed_back(const Graph& graph, const Node& node, Expectation wanted) {
  const auto is_computed = [&](ValueId id) { return !graph.is_constant(id); };
  if (std::count_if(node.inputs.begin(), node.inputs.end(), is_computed) > 1) return std::nullopt;
  if (node.is_elementwise() || node.as<role::Identity>() || node.as<BatchNormParam>() ||
      node.kind == "_image_normalize")
    return wanted;
  if (node.kind == "Flatten" && wanted.shape.size() == 2) return Expectation{wanted.shape, true};
  if (!wanted.spatial.empty() && (node.op->keeps_samples_apart() || node.as<PoolingParam>()))
    return wanted;
  Shape order = all_axes(wanted.shape);
  if (node.kind == "_image_to_tensor" && order.size() == 4) {
    order = {0, 3, 1, 2};
  } else if (node.kind == "transpose" || node.kind == "_np_transpose" || node.kind == "SwapAxis") {
    // Distinct extents show where each axis goes.
    Shapes marks{order};
    if (wanted.is_flattened || wanted.shape == Shape{kAnyRank}) return std::nullopt;
    order = node.op->infer_shapes(marks)[0];
  } else {
    return std::nullopt;
  }
  const Shape after = wanted.shape;
  for (std::size_t axis = 0; axis < order.size(); ++axis)
    wanted.shape.data()[order[axis]] = after[axis];
  for (std::size_t& axis : wanted.spatial) axis = static_cast<std::size_t>(order[axis]);
  return wanted;
}

std::vector<Expectation> expectations_of(const Graph& graph) {
  std::map<ValueId, Expectation> known;
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    const auto data = std::find_if_not(node->inputs.begin(), node->inputs.end(),
                                       [&](ValueId id) { return graph.is_constant(id); });
    if (data == node->inputs.end()) continue;
    try {
      std::optional<Expectation> wanted =
          data == node->inputs.begin() ? expected_by(graph, *node) : std::nullopt;
      const auto later = known.find(node->outputs[0]);
      if (!wanted && later != known.end()) wanted = passed_back(graph, *node, later->second);
      if (wanted) known.insert_or_assign(*data, *wanted);
    } catch (const std::invalid_argument&) {
      known.erase(*data);
    }
  }
  std::vector<Expectation> all;
  all.reserve(graph.inputs.size());
  for (const ValueId id : graph.inputs) all.push_back(known[id]);
  return all;
}

bool infers(Graph& graph) {
  try {
    infer(graph);
    return true;
  } catch (const std::invalid_argument&) {
    return false;
  }
}

// The extents that the model accepts for all of the input's spatial axes at once.
Shape fitting_sides(Graph& graph, ValueId input, const Expectation& wanted) {
  Shape sides;
  if (wanted.spatial.empty() ||
      graph.nodes.size() * kLongestSide * graph.inputs.size() > kSearchBudget)
    return sides;
  for (Index side = 1; side <= kLongestSide; ++side) {
    for (const std::size_t axis : wanted.spatial) graph.values[input].type.shape[axis] = side;
    if (infers(graph)) sides.push_back(side);
  }
  return sides;
}

std::string text_of_sides(const Shape& sides, std::size_t axes) {
  const std::string what = axes == 1   ? "a length of "
                           : axes == 2 ? "a height and width of "
                                       : "sides of ";
  const std::string first = std::to_string(sides[0]);
  if (sides.back() - sides[0] >= static_cast<Index>(sides.size()))
    return what + first + ", " + std::to_string(sides[1]) +
           (sides.size() > 2 ? ", " + std::to_string(sides[2]) + " and so on" : "");
  return what + first +
         (sides.back() == kLongestSide ? " or more"
          : sides.size() > 1           ? " to " + std::to_string(sides.back())
                                       : "");
}

std::string with_gaps(const Shape& shape) {
  std::string text;
  for (const Index extent : shape)
    text += (text.empty() ? "(" : ", ") + (extent < 0 ? "?" : std::to_string(extent));
  return text + ")";
}

bool fits(const Shape& given, const Shape& wanted) {
  return wanted == Shape{kAnyRank} ||
         std::equal(given.begin(), given.end(), wanted.begin(), wanted.end(),
                    [](Index a, Index b) { return b < 0 || a == b; });
}

// Gives every open extent a value. Bit i of `vectors` makes a vector of the ith input of unknown
// rank.
void fill_in(Graph& graph, const std::vector<Description::Port>& inputs, Index batch, Index other,
             unsigned vectors) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    Shape shape = inputs[i].shape.value_or(Shape(vectors % 2 == 0 ? 2 : 1, kUnknown));
    if (!inputs[i].shape) vectors /= 2;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] < 0) shape[axis] = axis == 0 ? batch : other;
    }
    graph.values[graph.inputs[i]].type.shape = shape;
  }
}

// Infers the outputs for two examples. An extent in which they differ is open.
void describe_outputs(Graph& graph, const std::vector<Description::Port>& inputs,
                      const Shape& sides, std::vector<Description::Port>& outputs) {
  for (unsigned vectors = 0; vectors < 16 && !outputs[0].type; ++vectors) {
    for (const Index batch : {1, 2}) {
      fill_in(graph, inputs, batch,
              sides.empty() ? 7 + batch
              : batch == 1  ? sides[0]
                            : sides.back(),
              vectors);
      if (!infers(graph)) break;
      for (std::size_t i = 0; i < outputs.size(); ++i) {
        const auto& [shape, type] = graph.values[graph.outputs[i]].type;
        Shape merged = outputs[i].shape.value_or(shape);
        for (std::size_t axis = 0; axis < std::min(shape.size(), merged.size()); ++axis) {
          if (merged[axis] != shape[axis]) merged[axis] = kUnknown;
        }
        outputs[i].shape = merged;
        outputs[i].type = type;
      }
    }
  }
}

}  // namespace

void describe_ends(Graph graph, Description& description) {
  const std::vector<Expectation> all = expectations_of(graph);
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Value& value = graph.values[graph.inputs[i]];
    const Shape& shape = all[i].shape != Shape{kAnyRank} ? all[i].shape : value.type.shape;
    description.inputs.push_back({value.name, value.type.type,
                                  shape != Shape{kAnyRank} ? std::optional(shape) : std::nullopt,
                                  all[i].indices != 0
                                      ? "indices below " + std::to_string(all[i].indices)
                                  : all[i].is_flattened ? "each sample is flattened"
                                                        : ""});
  }
  Shape sides;
  for (std::size_t i = 0; i < all.size() && sides.empty(); ++i) {
    fill_in(graph, description.inputs, 1, 8, 0);
    sides = fitting_sides(graph, graph.inputs[i], all[i]);
    if (!sides.empty()) description.inputs[i].note = text_of_sides(sides, all[i].spatial.size());
  }
  for (const ValueId id : graph.outputs) description.outputs.push_back({graph.values[id].name});
  describe_outputs(graph, description.inputs, sides, description.outputs);
}

std::string misfit_of(Graph graph, const std::string& error) {
  const std::vector<Expectation> all = expectations_of(graph);
  const auto start = [&](std::size_t i) {
    return "the input " + printable(graph.values[graph.inputs[i]].name) + " has shape " +
           to_string(graph.shape(graph.inputs[i])) + ", expected ";
  };
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Shape &given = graph.shape(graph.inputs[i]), &wanted = all[i].shape;
    const bool is_dense = wanted.size() == 2 && all[i].spatial.empty() && !given.empty();
    if (is_dense &&
        (all[i].is_flattened ? extent_of(given, 1, given.size()) : given.back()) == wanted[1])
      continue;
    if (fits(given, wanted)) continue;
    Shape turned = given;
    if (turned.size() > 2) std::rotate(turned.begin() + 1, turned.end() - 1, turned.end());
    return start(i) + with_gaps(wanted) +
           (fits(joined({1}, given), wanted) ? ". Add a first axis for the batch"
            : fits(turned, wanted)           ? ". Move the channels to the second axis"
                                             : "");
  }
  for (std::size_t i = 0; i < all.size() && !infers(graph); ++i) {
    Graph trial = graph;
    const Shape sides = fitting_sides(trial, graph.inputs[i], all[i]);
    if (!sides.empty()) return start(i) + text_of_sides(sides, all[i].spatial.size());
  }
  if (error.find(" has shape ") == std::string::npos) return "";
  std::string given;
  for (const ValueId id : graph.inputs)
    given += (given.empty() ? "" : ", ") + printable(graph.values[id].name) + " " +
             to_string(graph.shape(id));
  return "the inputs " + given + " do not fit the model: " + error;
}

std::string outputs_without(const Graph& graph, const std::vector<ValueId>& blocked) {
  constexpr std::size_t kShown = 5;
  std::vector<bool> is_blocked(graph.values.size());
  for (const ValueId id : blocked) is_blocked[id] = true;
  // How many layers with weights lead to each value. A value with none is no prediction.
  std::vector<int> depth(graph.values.size());
  std::vector<ValueId> last;
  const auto offer = [&](ValueId id) {
    if (!is_blocked[id] && depth[id] > 0 && std::count(last.begin(), last.end(), id) == 0 &&
        last.size() < 1000)
      last.push_back(id);
  };
  for (const Node& node : graph.nodes) {
    bool waits = is_blocked[node.outputs[0]];
    int deepest = 0;
    for (const ValueId id : node.inputs) {
      waits = waits || is_blocked[id];
      deepest = std::max(deepest, depth[id]);
    }
    if (waits) std::for_each(node.inputs.begin(), node.inputs.end(), offer);
    for (const ValueId id : node.outputs) {
      is_blocked[id] = waits;
      depth[id] = deepest + (node.inputs.size() > 1 && node.op->is_weight(1) ? 1 : 0);
    }
  }
  std::for_each(graph.outputs.begin(), graph.outputs.end(), offer);
  std::stable_sort(last.begin(), last.end(),
                   [&](ValueId a, ValueId b) { return depth[a] > depth[b]; });
  std::string list;
  for (std::size_t i = 0; i < std::min(last.size(), kShown); ++i)
    list += (i == 0 ? "\"" : ", \"") + printable(graph.values[last[i]].name) + "\"";
  return list.empty() ? ""
                      : ". The rest of the model runs if you load it with outputs=[" + list + "]";
}

}  // namespace mxnet::core
