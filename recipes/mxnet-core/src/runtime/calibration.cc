#include "runtime/calibration.h"

#include <cmath>

#include "tiles/best.h"

namespace mxnet::core {
namespace {

Graph numbered(Graph graph) {
  for (ValueId id = 0; id < graph.values.size(); ++id) graph.values[id].name = std::to_string(id);
  return graph;
}

}  // namespace

Calibration::Calibration(Graph graph, WeightCache& changing)
    : ranges_(graph.values.size()), engine_(numbered(std::move(graph)), changing) {}

Observer Calibration::observer() {
  return [this](const std::string& name, const ArrayView& value) { note(std::stoul(name), value); };
}

void Calibration::note(ValueId id, const ArrayView& value) {
  if (value.size() == 0) return;
  const tiles::Bounds now = tiles::best().range(As<float>(value).data(), value.size());
  const tiles::Bounds old = ranges_.at(id).value_or(now);
  // A NaN stays.
  ranges_[id] = std::isnan(now.low)
                    ? now
                    : tiles::Bounds{std::min(old.low, now.low), std::max(old.high, now.high)};
}

}  // namespace mxnet::core
