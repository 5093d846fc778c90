#include "kernels/conv/clipping.h"

#include <numeric>

namespace mxnet::core::kernels {
namespace {

// A register tile with fewer rows would be limited by loading the weights.
constexpr Index kFewestOfAKind = 4;

// The taps that fall inside the input. If none does, all taps, since a product cannot be empty.
Range taps_within(const Window& window, Index output, Index extent) {
  const Index start = window.start(output);
  const Range some{std::max<Index>(0, -start), std::min(window.kernel, extent - start)};
  return some.size() > 0 ? some : Range{0, window.kernel};
}

bool operator==(Range a, Range b) { return a.first == b.first && a.end == b.end; }

}  // namespace

void Clipped::narrow(Index words_per_tap, micro::Product& product) const {
  const Index skipped = across.first * words_per_tap, whole = product.depth;
  product.rows = static_cast<Index>(starts.size());
  product.starts = starts.data();
  product.places = pixels.data();
  product.a += skipped * product.a_step;
  product.runs += down.first;
  product.run_count = down.size();
  product.depth = across.size() * words_per_tap;
  product.b += (down.first * whole + skipped) * product.b_row;
  product.b_gap = (whole - product.depth) * product.b_row;
}

void sort_by_clipping(const Geometry& layer, Range rows, const Index* starts,
                      std::vector<Clipped>& kinds) {
  for (Clipped& kind : kinds) {
    kind.starts.clear();
    kind.pixels.clear();
  }
  const auto add = [&](Range down, Range across, Index first, Index count) {
    auto kind = std::find_if(kinds.begin(), kinds.end(), [&](const Clipped& known) {
      return known.down == down && known.across == across;
    });
    if (kind == kinds.end()) kind = kinds.insert(kind, {down, across});
    kind->starts.insert(kind->starts.end(), starts + first, starts + first + count);
    kind->pixels.resize(kind->starts.size());
    std::iota(kind->pixels.end() - count, kind->pixels.end(), first);
  };
  const Index width = layer.out.width;
  const Range all_down{0, layer.down.kernel}, all_across{0, layer.across.kernel};
  const auto down_of = [&](Index row) {
    return width < kFewestOfAKind
               ? all_down
               : taps_within(layer.down, row % layer.out.height, layer.data.height);
  };
  const auto across_of = [&](Index x) { return taps_within(layer.across, x, layer.data.width); };
  Index whole_rows = 0;
  for (Index row = rows.first; row < rows.end; ++row) whole_rows += down_of(row) == all_down;
  Range inner{0, width};
  if (whole_rows >= kFewestOfAKind) {
    while (inner.size() > 0 && !(across_of(inner.first) == all_across)) ++inner.first;
    while (inner.size() > 0 && !(across_of(inner.end - 1) == all_across)) --inner.end;
  }
  for (Index row = rows.first, first = 0; row < rows.end; ++row, first += width) {
    // Corner pixels are grouped with the rest of their row.
    const Range down = down_of(row), together = down == all_down ? inner : Range{0, width};
    add(down, all_across, first + together.first, together.size());
    for (Index x = 0; x < together.first; ++x) add(down, across_of(x), first + x, 1);
    for (Index x = together.end; x < width; ++x) add(down, across_of(x), first + x, 1);
  }
}

}  // namespace mxnet::core::kernels
