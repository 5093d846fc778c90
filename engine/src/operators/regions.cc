// ROIPooling and ROIAlign. Each region of interest is (sample, left, top, right, bottom).
#include "operators/regions.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace mxnet::core {
namespace {

class RegionOperator : public Operator {
 public:
  explicit RegionOperator(Attributes& attributes)
      : grid(required("pooled_size", attributes.pair("pooled_size"))), scale_(attributes) {
    if (grid[0] < 1 || grid[1] < 1) refuse("pooled_size is not positive");
  }

  std::size_t input_count() const override { return 2; }

  Shapes infer_shapes(Shapes& inputs) const override {
    const Index regions = region_count(inputs, 5);
    return {{regions, channels_of(inputs[0][1]), grid[0], grid[1]}};
  }

  void forward(const Forward& call) const override {
    for_each_region(call, [&](Index /*number*/, const float* at, const float* sample, float* out) {
      pool(sample, call.inputs[0].shape(), {scale_(at[1]), scale_(at[3])},
           {scale_(at[0]), scale_(at[2])}, out);
    });
  }

 protected:
  struct Span {
    float from;
    float to;
  };

  Shape grid;

 private:
  virtual Index channels_of(Index channels) const { return channels; }
  /// `out` is zeroed on entry.
  virtual void pool(const float* sample, const Shape& data, Span down, Span across,
                    float* out) const = 0;

  RegionScale scale_;
};

class PoolOperator final : public RegionOperator {
 public:
  using RegionOperator::RegionOperator;

 private:
  static std::pair<Index, Index> cell(Span span, Index i, Index cells, Index extent) {
    const float start = std::round(span.from);
    const float size = std::max(std::round(span.to) - start + 1, 1.0F) / static_cast<float>(cells);
    const auto within = [&](float place) {
      return std::clamp<Index>(truncated(start + place), 0, extent);
    };
    return {within(std::floor(static_cast<float>(i) * size)),
            within(std::ceil(static_cast<float>(i + 1) * size))};
  }

  void pool(const float* sample, const Shape& data, Span down, Span across,
            float* out) const override {
    const Index cells = grid[0] * grid[1];
    for (Index i = 0; i < cells; ++i) {
      const auto [top, bottom] = cell(down, i / grid[1], grid[0], data[2]);
      const auto [left, right] = cell(across, i % grid[1], grid[1], data[3]);
      for (Index channel = 0; channel < data[1] && top < bottom && left < right; ++channel) {
        float best = std::numeric_limits<float>::lowest();
        for (Index y = top; y < bottom; ++y) {
          const float* row = sample + (channel * data[2] + y) * data[3];
          for (Index x = left; x < right; ++x) best = std::max(best, row[x]);
        }
        out[channel * cells + i] = best;
      }
    }
  }
};

// Each bin is the mean of bilinear samples. They form a regular grid, so the weights are separable.
class AlignOperator final : public RegionOperator {
 public:
  explicit AlignOperator(Attributes& attributes)
      : RegionOperator(attributes),
        samples_(attributes.integer("sample_ratio").value_or(-1)),
        by_position_(attributes.boolean("position_sensitive").value_or(false)),
        aligned_(attributes.boolean("aligned").value_or(false)) {
    if (samples_ > kMostSamples) refuse("sample_ratio is over " + std::to_string(kMostSamples));
  }

 private:
  static constexpr Index kMostSamples = 1024;
  using Taps = std::vector<std::pair<Index, float>>;

  Index channels_of(Index channels) const override {
    return by_position_ ? channels / (grid[0] * grid[1]) : channels;
  }

  // Neighbouring samples share their pixels.
  static void add(Taps& taps, Index pixel, float weight) {
    const auto end = taps.size() > 2 ? taps.rbegin() + 2 : taps.rend();
    const auto same =
        std::find_if(taps.rbegin(), end, [&](const auto& tap) { return tap.first == pixel; });
    same != end ? void(same->second += weight) : void(taps.emplace_back(pixel, weight));
  }

  Taps taps(Span span, Index i, Index cells, Index extent) const {
    const float whole = aligned_ ? span.to - span.from : std::max(span.to - span.from, 1.0F);
    const float size = whole / static_cast<float>(cells);
    const float start = span.from - (aligned_ ? 0.5F : 0.0F) + static_cast<float>(i) * size;
    const Index count = samples_ > 0 ? samples_ : truncated(std::ceil(size));
    Taps result;
    for (Index k = 0; k < count; ++k) {
      const float place = start + (static_cast<float>(k) + 0.5F) * size / static_cast<float>(count);
      if (place < -1 || place > static_cast<float>(extent)) continue;
      const float inside = std::clamp(place, 0.0F, static_cast<float>(extent - 1));
      const Index first = std::min(truncated(inside), extent - 1);
      const float share = inside - static_cast<float>(first);
      add(result, first, (1 - share) / static_cast<float>(count));
      add(result, std::min(first + 1, extent - 1), share / static_cast<float>(count));
    }
    return result;
  }

  void pool(const float* sample, const Shape& data, Span down, Span across,
            float* out) const override {
    const Index cells = grid[0] * grid[1], channels = channels_of(data[1]),
                plane = data[2] * data[3];
    const Index step = by_position_ ? cells * plane : plane;
    std::vector<Taps> columns;
    columns.reserve(static_cast<std::size_t>(grid[1]));
    for (Index x = 0; x < grid[1]; ++x) columns.push_back(taps(across, x, grid[1], data[3]));
    for (Index i = 0; i < cells;) {
      const Taps rows = taps(down, i / grid[1], grid[0], data[2]);
      for (const Taps& own : columns) {
        const float* const image = sample + (by_position_ ? i * plane : 0);
        // Several channels at once share each tap's weight and offset.
        const auto sum_up = [&](Index first, auto sums) {
          for (const auto& [y, high] : rows) {
            for (const auto& [x, wide] : own) {
              const float* pixel = image + first * step + y * data[3] + x;
              for (std::size_t c = 0; c < sums.size(); ++c)
                sums[c] += high * wide * pixel[static_cast<Index>(c) * step];
            }
          }
          for (const float sum : sums) out[first++ * cells + i] = sum;
        };
        Index channel = 0;
        for (; channel + 8 <= channels; channel += 8) sum_up(channel, std::array<float, 8>{});
        for (; channel < channels; ++channel) sum_up(channel, std::array<float, 1>{});
        ++i;
      }
    }
  }

  Index samples_;  ///< Samples along each side of a bin. If it is not positive, one per pixel.
  bool by_position_;
  bool aligned_;
};

}  // namespace

RegionScale::RegionScale(Attributes& attributes)
    : scale_(static_cast<float>(required("spatial_scale", attributes.real("spatial_scale")))) {}

float RegionScale::operator()(float coordinate) const {
  if (!(std::fabs(coordinate * scale_) < 0x1p24F))
    refuse("a region has the bound " + std::to_string(coordinate));
  return coordinate * scale_;
}

Index region_count(Shapes& inputs, Index width) {
  require_rank("data", inputs[0], 4, 4);
  require_rank("rois", inputs[1], 2, 2);
  complete("rois", inputs[1], {inputs[1][0], width});
  if (inputs[0][2] == 0 || inputs[0][3] == 0) refuse("the image is empty");
  return inputs[1][0];
}

void for_each_region(const Forward& call,
                     const std::function<void(Index, const float*, const float*, float*)>& pool) {
  const Shape &data = call.inputs[0].shape(), &regions = call.inputs[1].shape();
  const Index size = call.outputs[0].size() / regions[0];
  for_each_item(regions[0], 16 * size, [&](Index i) {
    const float* const region = call.inputs[1].data() + regions[1] * i;
    float* const out = call.outputs[0].data() + i * size;
    std::fill_n(out, size, 0.0F);
    const Index sample = truncated(region[0]);
    if (sample >= data[0])
      refuse("a region is in sample " + std::to_string(sample) + " of " + to_string(data));
    if (sample >= 0)
      pool(i, region + 1, call.inputs[0].data() + sample * data[1] * data[2] * data[3], out);
  });
}

void add_regions(Catalogue& catalogue) {
  catalogue.add<PoolOperator>("ROIPooling");
  catalogue.add<AlignOperator>("_contrib_ROIAlign");
}

}  // namespace mxnet::core
