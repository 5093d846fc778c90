#include "graph/inference.h"

#include <algorithm>
#include <unordered_map>

#include "blocks.h"
#include "graph/slicing.h"
#include "inference/attention.h"
#include "inference/fused.h"
#include "mxnet_core/binary.h"
#include "mxnet_core/rearrange.h"
#include "parallel.h"
#include "sliding.h"

namespace mxnet::core::extension {
namespace {

using inference::Value;

// A value's memory as a tensor with its channels last, each block counting as a sample.
Shape as_channels_last(Shape shape, Index block) {
  shape[0] *= shape[1] / block;
  shape.erase(shape.begin() + 1);
  shape.push_back(block);
  return shape;
}

bool is_plain(const Value& value) { return value.block == 1; }
bool is_full(const Value& value) { return value.size() != 0; }

// Of the graph's inputs, for one call. Nothing that MXNet gives shows that an array is unchanged:
// a new one may have a freed one's address and count of writes, and shared memory has no count.
using Digests = std::unordered_map<ValueId, std::uint64_t>;

class Run {
 public:
  Run(const Plan& plan, const std::vector<Shape>& shapes, const Forward& call, Digests& digests,
      KeptKernels& kernels)
      : plan_(plan),
        call_(call),
        digests_(digests),
        kernels_(kernels),
        shapes_(shapes),
        values_(shapes_.size()),
        readers_(plan.readers) {
    for (std::size_t i = 0; i < call.inputs.size(); ++i) {
      values_[plan.graph.inputs[i]] = {call.inputs[i].shape(), 1, call.inputs[i].data(), nullptr};
    }
  }

  void all() {
    const Slicing slicing = slicing_of(plan_, shapes_);
    if (slicing.steps > 0) in_slices(slicing);
    steps(slicing.steps, plan_.steps.size());
    for (std::size_t i = 0; i < call_.outputs.size(); ++i) {
      const Value value = take(plan_.graph.outputs[i]);
      if (value.shape != call_.outputs[i].shape()) {
        throw std::runtime_error("the core gave the shape " + to_string(value.shape) +
                                 " where MXNet expects " + to_string(call_.outputs[i].shape()));
      }
      inference::store(value, 1, call_.outputs[i].data());
    }
  }

 private:
  void steps(std::size_t first, std::size_t last) {
    for (std::size_t i = first; i < last; ++i) {
      const Step& step = plan_.steps[i];
      if (step.kind == Step::kSingle || !fits(step)) {
        for (const std::size_t node : step.nodes) single(node);
      } else {
        values_[value_of(step.nodes.back())] = step.kind == Step::kLayer  ? layer(step)
                                               : step.kind == Step::kNorm ? norm(step)
                                                                          : attention(step);
      }
    }
  }

  // Leaves the values and their readers as if the steps had run on the whole batch.
  void in_slices(const Slicing& slicing) {
    const ValueId source = slicing.values[0];
    const Index batch = shapes_[source][0];
    std::vector<Shape> shapes = shapes_;
    for (Index first = 0; first < batch; first += slicing.samples) {
      for (const ValueId id : slicing.values)
        shapes[id][0] = std::min(slicing.samples, batch - first);
      Run part(plan_, shapes, call_, digests_, kernels_);
      part.values_[source].data += values_[source].size() / batch * first;
      part.values_[source].shape = shapes[source];
      part.steps(0, slicing.steps);
      for (const ValueId id : slicing.values) {
        const Value& piece = part.values_[id];
        if (id == source || piece.shape.empty() || part.readers_[id] == 0) continue;
        Value& whole = values_[id];
        if (first == 0) whole = Value::fresh(shapes_[id], piece.block);
        inference::store(piece, whole.block, whole.memory.get() + whole.size() / batch * first);
      }
      readers_ = part.readers_;
    }
  }

  const std::vector<ValueId>& inputs_of(std::size_t node) const {
    return plan_.graph.nodes[node].inputs;
  }

  // The last reader gets the only reference.
  Value take_as_it_is(ValueId id) {
    return --readers_[id] == 0 ? std::move(values_[id]) : values_[id];
  }

  Value take(ValueId id) {
    if (values_[id].by_features) values_[id] = copy_of(values_[id], 1);
    return take_as_it_is(id);
  }

  Value take_plain(ValueId id) { return with_block(take(id), 1); }

  // Whether these shapes allow what the plan fused: nothing is empty, no sum enlarges the result.
  bool fits(const Step& step) const {
    const Shape& first = shapes_[value_of(step.nodes[0])];
    for (const std::size_t node : step.nodes) {
      for (const ValueId input : inputs_of(node)) {
        if (element_count(shapes_[input]) == 0) return false;
      }
    }
    if (!step.softmax) return !step.addend || shapes_[*step.addend] == first;
    const Index axis = plan_.role<SoftmaxParam>(*step.softmax)->axis;
    return shapes_[value_of(*step.softmax)] == first &&
           axis_index("softmax", axis, first) == first.size() - 1;
  }

  // Appends the node's inputs, from the given place on.
  void take_inputs(std::size_t node, std::size_t first, std::vector<Value>& values) {
    const std::vector<ValueId>& in = inputs_of(node);
    for (std::size_t i = first; i < in.size(); ++i) values.push_back(take(in[i]));
  }

  // Of gamma, beta, mean and variance, which are the last of the values.
  ChannelMap channel_map(std::size_t node, const std::vector<Value>& values) const {
    const auto last = values.end() - 4;
    return batch_norm_map(*plan_.role<BatchNormParam>(node), last[0].in(), last[1].in(),
                          {last[2].in(), last[3].in()});
  }

  std::uint64_t digest(ValueId id, const Value& value) const {
    if (plan_.operators[id / kMostOutputs]) return inference::digest_of(value.data, value.size());
    const auto [known, is_new] = digests_.try_emplace(id);
    if (is_new) known->second = inference::digest_of(value.data, value.size());
    return known->second;
  }

  // `vectors` are the layer's bias and its norm's parameters, where it has them.
  inference::Kernel kernel(const Step& step, inference::Weights weights,
                           const std::vector<Value>& vectors) const {
    const std::size_t node = step.nodes[0];
    const std::vector<ValueId>& in = inputs_of(node);
    std::vector<float> bias(static_cast<std::size_t>(weights.filters));
    if (in.size() > 2) std::copy_n(vectors[0].data, bias.size(), bias.begin());
    if (step.norm) {
      ChannelMap map = channel_map(*step.norm, vectors);
      for (std::size_t i = 0; i < bias.size(); ++i) {
        bias[i] = (bias[i] - map.mean[i]) * map.scale[i] + map.shift[i];
      }
      weights.scale = std::move(map.scale);
    }
    inference::Fusion fusion{std::move(weights), std::move(bias), step.addend.has_value(),
                             step.activation};
    const Shape &data = shapes_[in[0]], &weight = shapes_[in[1]];
    if (const auto* param = plan_.role<ConvolutionParam>(node)) {
      return inference::convolution(describe_convolution(*param, data, weight), std::move(fusion));
    }
    return inference::fully_connected({element_count(data) / weight[1], weight[1], weight[0]},
                                      shapes_[value_of(node)], std::move(fusion));
  }

  Value take_data(std::size_t layer) {
    const std::vector<ValueId>& in = inputs_of(layer);
    if (plan_.role<ConvolutionParam>(layer)) return take(in[0]);
    const bool fitting = values_[in[0]].by_features && shapes_[in[0]].back() == shapes_[in[1]][1];
    return fitting ? take_as_it_is(in[0]) : take_plain(in[0]);
  }

  Value layer(const Step& step) {
    const std::size_t node = step.nodes[0];
    const std::vector<ValueId>& in = inputs_of(node);
    const Value weight = take_plain(in[1]);
    const auto digest_of_weight = [&] { return digest(in[1], weight); };
    std::vector<Value> vectors;
    take_inputs(node, 2, vectors);
    if (step.norm) take_inputs(*step.norm, 1, vectors);
    const auto make = [&] {
      return kernel(step, {weight.data, weight.shape[0], weight.size(), digest_of_weight, {}},
                    vectors);
    };
    inference::Addend addend;
    if (step.addend) addend = take(*step.addend);
    KeptKernel& kept = kernels_[{node, shapes_[in[0]][0], threading::max_threads()}];
    return kept.run(vectors, digest_of_weight, make, take_data(node), std::move(addend));
  }

  Value norm(const Step& step) {
    const std::size_t node = step.nodes[0];
    const Value data = take(inputs_of(node)[0]);
    std::vector<Value> vectors;
    take_inputs(node, 1, vectors);
    Value out = data.exclusive() ? data : Value::fresh(data.shape, data.block);
    map_channels(channel_map(node, vectors), step.activation, around("BatchNorm", 1, data.shape),
                 data.block, data.data, out.memory.get());
    return out;
  }

  Value attention(const Step& step) {
    const std::size_t scoring = step.nodes.front();
    const std::size_t softmax = step.softmax.value_or(0);
    const std::size_t mixing = step.nodes.back();
    const Value query = take_plain(inputs_of(scoring)[0]);
    const Value key = take_plain(inputs_of(scoring)[1]);
    const Value value = take_plain(inputs_of(mixing)[1]);
    const Value mask = step.addend ? take_plain(*step.addend) : Value();
    Lengths lengths;
    if (inputs_of(softmax).size() > 1) lengths = integers(take(inputs_of(softmax)[1]).in());
    return inference::attend({*plan_.role<DotParam>(scoring), step.scale,
                              *plan_.role<SoftmaxParam>(softmax), *plan_.role<DotParam>(mixing)},
                             query.in(), key.in(),
                             step.addend ? std::optional(mask.in()) : std::nullopt, lengths,
                             value.in());
  }

  void single(std::size_t node) {
    std::vector<Value> in;
    take_inputs(node, 0, in);
    Value& out = values_[value_of(node)];
    const Shape& shape = shapes_[value_of(node)];
    const auto* pooling = plan_.role<PoolingParam>(node);
    const auto* concat = plan_.role<role::Concat>(node);
    const auto all_are = [&](auto test) { return std::all_of(in.begin(), in.end(), test); };

    if (plan_.role<role::Identity>(node)) {
      out = std::move(in[0]);
    } else if (plan_.role<role::Reshape>(node)) {
      out = with_block(std::move(in[0]), 1);
      out.shape = shape;
    } else if (pooling != nullptr && !pooling->channels_last && in[0].block > 1) {
      out = pool(*pooling, in[0], shape);
    } else if (concat != nullptr && concat->axis == 1 && !all_are(is_plain) && all_are(is_full)) {
      out = join(in, shape);
    } else if (plan_.by_element(node) &&
               all_are([&](const Value& one) { return one.shape == shape; })) {
      const Index block = in[0].block;
      const std::vector<Input> inputs = views(in, block);
      out = in[0].exclusive() ? in[0] : Value::fresh(shape, block);
      plan_.operators[node]->forward({inputs, {out.out()}, call_.draw_seed});
    } else {
      row_major(node, views(in, 1));
    }
  }

  static std::vector<Input> views(std::vector<Value>& values, Index block) {
    std::vector<Input> result;
    for (Value& value : values) {
      value = with_block(std::move(value), block);
      result.push_back(value.in());
    }
    return result;
  }

  // Along the channels, in a block that one of the parts has and that divides them all. Whole
  // blocks join as rows do. Failing that, with the channels last.
  static Value join(std::vector<Value>& parts, const Shape& shape) {
    for (const Index block : {8, 16}) {
      const auto has = [&](const Value& part) { return part.block == block; };
      const auto fits = [&](const Value& part) { return part.shape[1] % block == 0; };
      if (std::any_of(parts.begin(), parts.end(), has) &&
          std::all_of(parts.begin(), parts.end(), fits)) {
        Value out = Value::fresh(shape, block);
        concat_forward(1, views(parts, block), out.out());
        return out;
      }
    }
    std::vector<Input> inputs;
    for (Value& part : parts) {
      const Index channels = part.shape[1];
      part = with_block(std::move(part), channels);
      inputs.emplace_back(part.data, as_channels_last(part.shape, channels));
    }
    Value out = Value::fresh(shape, shape[1]);
    concat_forward(-1, inputs, {out.memory.get(), as_channels_last(shape, shape[1])});
    return out;
  }

  static Value pool(PoolingParam param, const Value& data, const Shape& shape) {
    param.channels_last = true;
    Value out = Value::fresh(shape, data.block);
    pooling_forward(param, {data.data, as_channels_last(data.shape, data.block)},
                    {out.memory.get(), as_channels_last(shape, data.block)});
    // With one element a channel, every layout is the same.
    if (out.size() == shape[0] * shape[1]) out.block = 1;
    return out;
  }

  void row_major(std::size_t node, std::vector<Input> inputs) {
    Operator* op = plan_.operators[node].get();
    Forward call{std::move(inputs), {}, call_.draw_seed};
    for (ValueId id = value_of(node); static_cast<int>(call.outputs.size()) < op->output_count();) {
      values_[id] = Value::fresh(shapes_[id]);
      call.outputs.push_back(values_[id++].out());
    }
    // A Dropout that drops keeps its seed, and other threads may be running this plan.
    const Node& source = plan_.graph.nodes[node];
    const auto own = source.op == "Dropout" ? create(source, signalled(false)) : nullptr;
    (own ? own.get() : op)->forward(call);
  }

  const Plan& plan_;
  const Forward& call_;
  Digests& digests_;
  KeptKernels& kernels_;
  const std::vector<Shape>& shapes_;
  std::vector<Value> values_;
  std::vector<int> readers_;
};

}  // namespace

void infer(const Plan& plan, const std::vector<Shape>& shapes, const Forward& call,
           KeptKernels& kernels) {
  Digests digests;
  Run(plan, shapes, call, digests, kernels).all();
}

}  // namespace mxnet::core::extension
