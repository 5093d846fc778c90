#include "runtime/calibration.h"

#include <cmath>
#include <numeric>

#include "kernels/common/microkernels.h"

namespace mxnet::core {
namespace {

Graph numbered(Graph graph) {
  for (ValueId id = 0; id < graph.values.size(); ++id) graph.values[id].name = std::to_string(id);
  return graph;
}

void add_channels(const float* image, Observed& seen) {
  const Index samples = seen.shape[0], channels = seen.shape[1];
  const Index pixels = element_count(seen.shape) / samples / channels;
  seen.channel_sums.resize(static_cast<std::size_t>(channels));
  for (Index sample = 0; sample < samples; ++sample) {
    for (double& sum : seen.channel_sums) {
      sum += std::accumulate(image, image + pixels, 0.0);
      image += pixels;
    }
  }
  seen.pixels += samples * pixels;
}

}  // namespace

Calibration::Calibration(Graph graph, WeightCache& changing)
    : seen_(graph.values.size()), engine_(numbered(std::move(graph)), changing) {}

Observer Calibration::observer() {
  return [this](const std::string& name, const ArrayView& value) { note(std::stoul(name), value); };
}

void Calibration::note(ValueId id, const ArrayView& value) {
  if (value.size() == 0) return;
  const ElementsAs<float> floats(value);
  const micro::Bounds now = micro::kernels().range(floats.data(), value.size());
  std::optional<Observed>& known = seen_.at(id);
  Observed& seen = known ? *known : known.emplace(Observed{now});
  const micro::Bounds old = seen.range;
  // A NaN is sticky.
  seen.range = std::isnan(now.low)
                   ? now
                   : micro::Bounds{std::min(old.low, now.low), std::max(old.high, now.high)};
  seen.shape = value.shape();
  if (seen.shape.size() >= 3 && seen.shape.size() <= 5) add_channels(floats.data(), seen);
}

}  // namespace mxnet::core
