#include "runtime/actions.h"

#include <algorithm>
#include <utility>

#include "base/parallel.h"
#include "kernels/norm/batch_norm.h"
#include "kernels/norm/softmax.h"
#include "mxnet_core/rearrange.h"

namespace mxnet::core::actions {
namespace {

// Returns the end of what it wrote.
char* copy_input(const Frame& frame, std::size_t place, void* out) {
  const SlotId input = frame.action->inputs[place];
  const auto* from = static_cast<const char*>(frame.at(input));
  auto* to = static_cast<char*>(out);
  const Index bytes = frame.plan.slots[input].bytes();
  for_each_block(from == to ? 0 : bytes, 32 * kBlock,
                 [&](Index first, Index count) { std::copy_n(from + first, count, to + first); });
  return to + bytes;
}

Forward call_of(const Frame& frame, std::any& saved) {
  Forward call{{}, {}, frame.context, saved};
  call.inputs.reserve(frame.action->inputs.size());
  for (std::size_t i = 0; i < frame.action->inputs.size(); ++i)
    call.inputs.push_back(frame.input(i));
  for (std::size_t i = 0; i < frame.action->outputs.size(); ++i)
    call.outputs.push_back(frame.output(i));
  return call;
}

kernels::Operands operands(const Frame& frame, bool sum, const Prepared& prepared) {
  const Action& action = *frame.action;
  return {frame.at(action.inputs[0]), prepared.weights.get(), prepared.bias.get(),
          sum ? frame.at(action.inputs[1]) : nullptr, frame.at(action.outputs[0])};
}

// A BatchNorm's per-channel affine map. It is computed only once if the parameters are constants.
template <typename Form>
auto channel_map(const Graph& graph, const Node& node, std::size_t parts, Form form) {
  const auto make = [=, param = *node.as<BatchNormParam>()](const auto& vector) {
    return form(batch_norm_map(param, vector(1), vector(2), {vector(3), vector(4)}));
  };
  std::optional<decltype(form(ChannelMap()))> fixed;
  if (std::all_of(node.inputs.begin() + 1, node.inputs.end(),
                  [&](ValueId id) { return graph.is_constant(id); })) {
    fixed = make([&](std::size_t i) { return graph.array(node.inputs[i]).floats(); });
  }
  return [=](const Frame& frame) {
    return fixed ? *fixed
                 : make([&](std::size_t i) { return frame.input(parts - 1 + i).floats(); });
  };
}

kernels::Heads heads_of(const Graph& graph, const Step& step) {
  const Node &scoring = graph.nodes[step.nodes.front()], &mixing = graph.nodes[step.mixing];
  const auto shape = [&](ValueId id) -> const Shape& { return graph.shape(id); };
  const auto stack = [&](ValueId operand, std::optional<ValueId> unswapped, bool transposed) {
    return unswapped ? kernels::interleaved_heads(shape(*unswapped), transposed)
                     : kernels::stacked(shape(operand), transposed);
  };
  kernels::Heads heads;
  if (const auto* role = scoring.as<role::Interleaved>()) {
    heads = kernels::interleaved(role->self, role->heads, shape(scoring.inputs.back()));
  } else {
    const DotParam& param = *scoring.as<DotParam>();
    const Shape& query = shape(scoring.inputs[0]);
    heads.query = stack(scoring.inputs[0], step.unswapped.query, param.transpose_a);
    heads.key = stack(scoring.inputs[1], step.unswapped.key, param.transpose_b);
    heads.depth = query[query.size() - (param.transpose_a ? 2 : 1)];
  }
  if (const auto* role = mixing.as<role::Interleaved>()) {
    const kernels::Heads mixed =
        kernels::interleaved(role->self, role->heads, shape(mixing.inputs[0]));
    heads.value = mixed.value;
    heads.out = mixed.out;
    heads.width = mixed.width;
  } else {
    heads.value = stack(mixing.inputs[1], step.unswapped.value, mixing.as<DotParam>()->transpose_b);
    heads.out = stack(mixing.outputs[0], step.unswapped.out, false);
    heads.width = shape(mixing.outputs[0]).back();
  }
  return heads;
}

}  // namespace

Run single(OperatorPointer op) {
  return [op = std::move(op)](Frame& frame) {
    std::any saved;
    run_forward(*op, call_of(frame, saved));
  };
}

Run single(OperatorPointer op, Shape data, Shape out) {
  return [op = std::move(op), data = std::move(data), out = std::move(out)](Frame& frame) {
    std::any saved;
    Forward call = call_of(frame, saved);
    call.inputs[0] = reshaped(call.inputs[0], data);
    call.outputs[0] = reshaped(call.outputs[0], out);
    run_forward(*op, call);
  };
}

Run gather(const View& view) {
  return [strided = Strided(view.extents, view.strides), offset = view.offset,
          count = element_count(view.extents)](Frame& frame) {
    strided.gather_all(frame.floats_in(0) + offset, sizeof(float), count, frame.floats_out());
  };
}

Run copy() {
  return [](Frame& frame) {
    void* next = frame.floats_out();
    for (std::size_t i = 0; i < frame.action->inputs.size(); ++i) next = copy_input(frame, i, next);
  };
}

Run move(Move reorder) {
  return [reorder = std::move(reorder)](Frame& frame) {
    reorder(frame.floats_in(0), frame.floats_out());
  };
}

Run concat(Index axis, Shapes parts) {
  Shape whole = concat_shape(axis, parts);
  return [axis, parts = std::move(parts), whole = std::move(whole)](Frame& frame) {
    std::vector<Input> inputs;
    inputs.reserve(parts.size());
    for (const Shape& part : parts) inputs.emplace_back(frame.floats_in(inputs.size()), part);
    concat_forward(axis, inputs, {frame.floats_out(), whole});
  };
}

Run pool(PoolingParam param, Shape data, Shape out) {
  return [param = std::move(param), data = std::move(data), out = std::move(out)](Frame& frame) {
    pooling_forward(param, {frame.floats_in(0), data}, {frame.floats_out(), out});
  };
}

Run norm(const Graph& graph, const Node& node, const Activation& activation, Index block) {
  const auto shared = [](ChannelMap map) { return std::make_shared<ChannelMap>(std::move(map)); };
  return [map = channel_map(graph, node, 1, shared), activation, block,
          view = split_at_axis("BatchNorm", 1, graph.shape(node.inputs[0]))](Frame& frame) {
    map_channels(*map(frame), activation, view, block, frame.floats_in(0), frame.floats_out());
  };
}

Run kernel(const kernels::Kernel& kernel, Bind bind) {
  return [run = kernel.run, in_place = !kernel.stage, bind = std::move(bind)](Frame& frame) {
    Bound bound = bind(frame);
    if (in_place && bound.at.addend != nullptr) {
      copy_input(frame, 1, bound.at.out);
      bound.at.addend = bound.at.out;
    }
    run(bound.at);
  };
}

Run in_bands(kernels::Bands bands) {
  return [bands = std::move(bands)](Frame& frame) {
    const Action* const whole = frame.action;
    std::vector<Bound> bound;
    std::vector<kernels::Operands> all;
    for (const Action& member : whole->members) {
      frame.action = &member;
      all.push_back(bound.emplace_back(member.bind(frame)).at);
    }
    frame.action = whole;
    bands.run(all);
  };
}

Bind data_alone() {
  return [](Frame& frame) { return Bound{operands(frame, false, {})}; };
}

Bind layer_operands(bool sum, Prepare prepare) {
  return [sum, prepare = std::move(prepare)](Frame& frame) {
    Bound bound{};
    bound.at = operands(frame, sum, prepare(frame, bound.kept));
    return bound;
  };
}

Run recurrent(std::shared_ptr<const kernels::PackedRnn> rnn, bool has_cell, Prepare prepare) {
  return [rnn = std::move(rnn), has_cell, prepare = std::move(prepare)](Frame& frame) {
    const auto state = [&](std::size_t i) {
      return i < frame.action->outputs.size() ? std::optional(frame.output(i).data())
                                              : std::nullopt;
    };
    Prepared kept;
    rnn->run(prepare(frame, kept).weights.get(),
             {frame.floats_in(0), nullptr, frame.floats_in(1),
              has_cell ? std::optional(frame.floats_in(2)) : std::nullopt},
             {frame.floats_out(), state(1), state(2)});
  };
}

Bind with_others(std::size_t first, Bind bind) {
  return [first, bind = std::move(bind)](Frame& frame) {
    Bound bound = bind(frame);
    for (std::size_t i = first; i < frame.action->inputs.size(); ++i)
      bound.others.push_back(frame.at(frame.action->inputs[i]));
    bound.at.others = bound.others.data();
    return bound;
  };
}

Bind with_parts(std::size_t parts, Bind bind) {
  return [parts, bind = std::move(bind)](Frame& frame) {
    Bound bound = bind(frame);
    for (std::size_t i = 0; i < parts; ++i)
      bound.parts.push_back(frame.at(frame.action->inputs[i]));
    bound.at.data = static_cast<const void*>(bound.parts.data());
    return bound;
  };
}

Bind norm_operands(const Graph& graph, const Node& node, std::size_t parts) {
  const auto in_a_row = [](const ChannelMap& map) {
    const Prepared all{allocate(3 * static_cast<Index>(map.mean.size())), nullptr};
    float* next = all.weights.get();
    for (const auto* part : {&map.mean, &map.scale, &map.shift})
      next = std::copy(part->begin(), part->end(), next);
    return all;
  };
  return [map = channel_map(graph, node, parts, in_a_row)](Frame& frame) {
    const Prepared own = map(frame);
    return Bound{operands(frame, false, own), own};
  };
}

Prepare variable_parameters(const Packing& packing, std::size_t first,
                            const std::shared_ptr<Preparation>& preparation) {
  return [packing, first, preparation, use = ++preparation->uses](
             Frame& frame, Prepared& kept) -> const Prepared& {
    Prepared& prepared = frame.prepared[preparation->place];
    if (use == 1) {
      std::size_t next = first;
      const std::optional<BatchNormParam>& norm = preparation->norm;
      const ArrayView weight = frame.input(next++);
      const Index filters = preparation->filters;
      LayerParameters given{
          {weight.data(), {filters, weight.size() / filters}}, {}, norm ? &*norm : nullptr, {}};
      if (preparation->has_bias) given.bias = frame.input(next++).floats();
      while (norm && given.of_norm.size() < 4)
        given.of_norm.push_back(frame.input(next++).floats());
      prepared = preparation->cache.prepare(given, packing);
    }
    return kept = use == preparation->uses ? std::exchange(prepared, {}) : prepared;
  };
}

Run attention(const Graph& graph, const Step& step) {
  const Node& softmax = graph.nodes[step.softmax];
  kernels::Attention whole{heads_of(graph, step), graph.shape(softmax.outputs[0]),
                           *softmax.as<SoftmaxParam>()};
  whole.heads.scale *= step.scale;
  whole.bfloat16 = graph.bfloat16;
  return [whole, masked = step.addend.has_value(),
          has_lengths = softmax.inputs.size() > 1](Frame& frame) {
    std::vector<std::int32_t> narrowed;
    Lengths lengths;
    if (has_lengths) {
      const ArrayView given = frame.input(masked ? 4 : 3);
      narrowed = softmax_lengths(given);
      lengths.emplace(narrowed.data(), given.shape());
    }
    kernels::attend(whole, frame.floats_in(0), frame.floats_in(1), frame.floats_in(2),
                    masked ? std::optional(frame.input(3).floats()) : std::nullopt, lengths,
                    frame.floats_out());
  };
}

}  // namespace mxnet::core::actions
