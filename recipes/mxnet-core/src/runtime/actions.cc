#include "runtime/actions.h"

#include <algorithm>

#include "base/parallel.h"
#include "kernels/blocks.h"
#include "mxnet_core/rearrange.h"

namespace mxnet::core::actions {
namespace {

void copy_input(const Frame& frame, std::size_t place) {
  const auto* from = static_cast<const char*>(frame.at(frame.action->inputs[place]));
  auto* to = static_cast<char*>(frame.at(frame.action->outputs[0]));
  if (from == to) return;
  for_each_block(frame.plan.slots[frame.action->outputs[0]].bytes(), 32 * kBlock,
                 [&](Index first, Index count) { std::copy_n(from + first, count, to + first); });
}

void run_layer(const Frame& frame, const std::function<void(const fused::Operands&)>& kernel,
               bool sum, const Prepared& prepared) {
  if (sum) copy_input(frame, 1);
  kernel({frame.floats_in(0), prepared.weights.get(), prepared.bias.get(), frame.floats_out()});
}

fused::Heads heads_of(const Graph& graph, const Node& scoring, const Node& mixing) {
  const auto shape = [&](ValueId id) -> const Shape& { return graph.shape(id); };
  fused::Heads heads;
  if (const auto* role = scoring.as<role::Interleaved>()) {
    heads = fused::interleaved(role->self, role->heads, shape(scoring.inputs.back()));
  } else {
    const DotParam& param = *scoring.as<DotParam>();
    const Shape& query = shape(scoring.inputs[0]);
    heads.query = fused::stacked(query, param.transpose_a);
    heads.key = fused::stacked(shape(scoring.inputs[1]), param.transpose_b);
    heads.depth = query[query.size() - (param.transpose_a ? 2 : 1)];
  }
  if (const auto* role = mixing.as<role::Interleaved>()) {
    const fused::Heads mixed = fused::interleaved(role->self, role->heads, shape(mixing.inputs[0]));
    heads.value = mixed.value;
    heads.out = mixed.out;
    heads.width = mixed.width;
  } else {
    heads.value = fused::stacked(shape(mixing.inputs[1]), mixing.as<DotParam>()->transpose_b);
    heads.out = fused::stacked(shape(mixing.outputs[0]), false);
    heads.width = shape(mixing.outputs[0]).back();
  }
  return heads;
}

}  // namespace

Run single(OperatorPointer op) {
  return [op = std::move(op)](Frame& frame) {
    std::any saved;
    Forward call{{}, {}, frame.context, saved};
    call.inputs.reserve(frame.action->inputs.size());
    for (std::size_t i = 0; i < frame.action->inputs.size(); ++i)
      call.inputs.push_back(frame.input(i));
    for (std::size_t i = 0; i < frame.action->outputs.size(); ++i)
      call.outputs.push_back(frame.output(i));
    run_forward(*op, call);
  };
}

Run copy() {
  return [](Frame& frame) { copy_input(frame, 0); };
}

Run move(fused::Move reorder) {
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

Run norm(const Graph& graph, const Step& step, Index block) {
  const Node& node = graph.nodes[step.nodes[0]];
  const auto map_of = [param = *node.as<BatchNormParam>()](const auto& vector) {
    return batch_norm_map(param, vector(1), vector(2), {vector(3), vector(4)});
  };
  const auto apply = [activation = step.activation, block,
                      view = around("BatchNorm", 1, graph.shape(node.inputs[0]))](
                         const ChannelMap& map, const Frame& frame) {
    map_channels(map, activation, view, block, frame.floats_in(0), frame.floats_out());
  };
  if (std::all_of(node.inputs.begin() + 1, node.inputs.end(),
                  [&](ValueId id) { return graph.is_constant(id); })) {
    const auto constant = [&](std::size_t i) { return graph.array(node.inputs[i]).floats(); };
    return [apply, map = map_of(constant)](Frame& frame) { apply(map, frame); };
  }
  return [=](Frame& frame) {
    apply(map_of([&](std::size_t i) { return frame.input(i).floats(); }), frame);
  };
}

Run fixed_layer(const fused::Kernel& kernel, bool sum, Prepared prepared) {
  return [run = kernel.run, sum, prepared = std::move(prepared)](Frame& frame) {
    run_layer(frame, run, sum, prepared);
  };
}

Run changing_layer(const fused::Kernel& kernel, bool sum,
                   const std::shared_ptr<Preparation>& preparation) {
  return [kernel, sum, preparation, use = ++preparation->uses](Frame& frame) {
    Prepared& prepared = frame.prepared[preparation->place];
    if (use == 1) {
      std::size_t next = sum ? 2 : 1;
      const std::optional<BatchNormParam>& norm = preparation->norm;
      LayerParameters given{frame.input(next++).floats(), {}, norm ? &*norm : nullptr, {}};
      if (preparation->has_bias) given.bias = frame.input(next++).floats();
      while (next < frame.action->inputs.size())
        given.of_norm.push_back(frame.input(next++).floats());
      prepared = preparation->cache.prepare(given, kernel.packing);
    }
    run_layer(frame, kernel.run, sum, prepared);
    if (use == preparation->uses) prepared = {};
  };
}

Run attention(const Graph& graph, const Step& step) {
  const Node& softmax = graph.nodes[step.softmax];
  fused::Attention whole{
      heads_of(graph, graph.nodes[step.nodes.front()], graph.nodes[step.nodes.back()]),
      graph.shape(softmax.outputs[0]), *softmax.as<SoftmaxParam>()};
  whole.heads.scale *= step.scale;
  return [whole, masked = step.addend.has_value(),
          has_lengths = softmax.inputs.size() > 1](Frame& frame) {
    std::vector<std::int32_t> narrowed;
    Lengths lengths;
    if (has_lengths) {
      const ArrayView given = frame.input(masked ? 4 : 3);
      narrowed = softmax_lengths(given);
      lengths.emplace(narrowed.data(), given.shape());
    }
    fused::attend(whole, frame.floats_in(0), frame.floats_in(1), frame.floats_in(2),
                  masked ? std::optional(frame.input(3).floats()) : std::nullopt, lengths,
                  frame.floats_out());
  };
}

}  // namespace mxnet::core::actions
