#include <cstdlib>

#include "runtime/drafts.h"

namespace mxnet::core {
namespace {

// How far apart the view's consecutive elements lie.
Index last_stride(const View& view) {
  for (std::size_t axis = view.extents.size(); axis-- > 0;) {
    if (view.extents[axis] > 1 && view.strides[axis] != 0) return std::abs(view.strides[axis]);
  }
  return 0;
}

bool is_contiguous(const View& view) { return Strided(view.extents, view.strides).dense(); }

}  // namespace

// The result has its channels last if it then needs no copy, or if the source has that layout and
// is then read in smaller strides.
std::optional<Draft> view_draft(const Graph& graph, Slots& slots, const Step& step,
                                std::size_t output) {
  const ValueId in = graph.nodes[step.nodes.front()].inputs[0];
  const ValueId out = graph.nodes[step.nodes.back()].outputs[output];
  std::optional<View> found;
  for (auto id = step.nodes.begin(); !found; ++id)
    found = graph.nodes[*id].op->view_of(graph.shapes(graph.nodes[*id].inputs), output);
  const std::optional<View> moved =
      slots.has_channels_last(in) ? found->from_channels_last(graph.shape(in)) : std::nullopt;
  const SlotId source = slots.in({moved ? graph.shape(in)[1] : 1}, slots.of(in));
  View view = moved.value_or(*found);
  kernels::Layout layout;
  const Shape& shape = graph.shape(out);
  const std::optional<View> turned =
      graph.is_image(out) && !is_contiguous(view) ? view.to_channels_last(shape) : std::nullopt;
  if (turned && (is_contiguous(*turned) || (moved && last_stride(*turned) < last_stride(view)))) {
    view = *turned;
    layout.block = shape[1];
  }
  if (is_contiguous(view)) {
    slots.define(out, slots.alias(source, shape, layout, view.offset));
    return std::nullopt;
  }
  Draft draft{{source}, layout, actions::gather(view)};
  draft.own_loops = true;
  return draft;
}

}  // namespace mxnet::core
