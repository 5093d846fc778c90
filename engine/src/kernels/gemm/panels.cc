#include "kernels/gemm/panels.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/buffers.h"
#include "base/parallel.h"
#include "simd/loops.h"

namespace mxnet::core::kernels {
namespace {

void for_each_panel(const Filters& filters, const std::function<void(const Panels&, Index)>& body) {
  const Panels panels(filters.count);
  const Index cost = panels.width(0) * filters.channels * filters.taps;
  for_each_block(panels.count(), items_per_task(cost), [&](Index first, Index count) {
    for (Index panel = first; panel < first + count; ++panel) body(panels, panel);
  });
}

// Calls `visit(index in the filter, index in its packed row)` for each weight. In the Winograd
// layout, the taps occupy the first nine points.
template <typename Visit>
void for_each_weight(const IntegerPanels& layout, const Visit& visit) {
  const Index channels = layout.filters.channels, taps = layout.filters.taps;
  const Index run_taps = ceil_div(taps, layout.run_count);
  const Index run_size = layout.depth * layout.kernels->per_word;
  for (Index tap = 0; tap < taps; ++tap) {
    const Index first = tap / run_taps * run_size + tap % run_taps * channels;
    for (Index channel = 0; channel < channels; ++channel)
      visit(channel * taps + tap, first + channel);
  }
}

// Applies a 1-D transform to the rows and then the columns of each channel's square, in place.
template <std::size_t kFrom, typename Transform>
void transform_squares(std::int16_t* filter, Index channels, const Transform& transform) {
  using Line = std::array<int, kFrom>;
  using Turned = decltype(transform(Line()));
  for (std::int16_t* own = filter; own != filter + channels; ++own) {
    const auto at = [&](std::size_t i) -> std::int16_t& {
      return own[static_cast<Index>(i) * channels];
    };
    std::array<Turned, kFrom> rows{};
    Line line{};
    for (std::size_t i = 0; i < kFrom; ++i) {
      for (std::size_t j = 0; j < kFrom; ++j) line[j] = at(i * kFrom + j);
      rows[i] = transform(line);
    }
    for (std::size_t j = 0; j < rows[0].size(); ++j) {
      for (std::size_t i = 0; i < kFrom; ++i) line[i] = rows[i][j];
      const Turned column = transform(line);
      for (std::size_t i = 0; i < column.size(); ++i)
        at(i * column.size() + j) = static_cast<std::int16_t>(column[i]);
    }
  }
}

constexpr auto kToPoints = [](std::array<int, 3> w) {
  return std::array{2 * w[0], w[0] + w[1] + w[2], w[0] - w[1] + w[2], 2 * w[2]};
};
constexpr auto kToTaps = [](std::array<int, 4> p) {
  return std::array{p[0] / 2, (p[1] - p[2]) / 2, p[3] / 2};
};

// For kernels that centre the data: flips each byte's sign bit, which adds or removes 128.
template <typename Integer>
void turn_signs(const IntegerPanels& layout, std::vector<Integer>& all) {
  if (!layout.centres()) return;
  for (Integer& one : all) one = static_cast<Integer>(one ^ -128);
}

template <typename Integer>
void pack_integers(const IntegerPanels& layout, const float* weights, float* out) {
  const Index size = layout.filters.channels * layout.filters.taps, words = layout.words();
  for_each_panel(layout.filters, [&](const Panels& panels, Index panel) {
    const Index width = panels.width(panel), per_row = words * 4 / Index{sizeof(Integer)};
    std::vector<Integer> rows(static_cast<std::size_t>(width * per_row));
    for (Index i = 0; i < panels.columns(panel); ++i) {
      const Index filter = panels.first(panel) + i;
      const float* own = weights + filter * size;
      const float largest = largest_size(own, size);
      Index total = 0;
      for_each_weight(layout, [&](Index from, Index to) {
        total += rows.data()[i * per_row + to] = Integer{weight_integer(own[from], largest)};
      });
      if constexpr (sizeof(Integer) == 2) {
        if (layout.has_points)
          transform_squares<3>(rows.data() + i * per_row, layout.filters.channels, kToPoints);
      }
      out[layout.totals() + filter] = static_cast<float>(total);
      out[layout.scales() + filter] = largest / 127;
      out[layout.largest() + filter] = largest;
    }
    turn_signs(layout, rows);
    const Buffer as_words = borrow(width * words);
    std::memcpy(as_words.get(), rows.data(), rows.size() * sizeof(Integer));
    micro::kernels().transpose(width, words, as_words.get(), words,
                               out + panels.first(panel) * words, width);
  });
}

template <typename Integer>
void unpack_integers(const IntegerPanels& layout, const float* in, float* weights) {
  const Index size = layout.filters.channels * layout.filters.taps, words = layout.words();
  for_each_panel(layout.filters, [&](const Panels& panels, Index panel) {
    const Index width = panels.width(panel), per_row = words * 4 / Index{sizeof(Integer)};
    const Buffer as_words = borrow(width * words);
    micro::kernels().transpose(words, width, in + panels.first(panel) * words, width,
                               as_words.get(), words);
    std::vector<Integer> rows(static_cast<std::size_t>(width * per_row));
    std::memcpy(rows.data(), as_words.get(), rows.size() * sizeof(Integer));
    turn_signs(layout, rows);
    for (Index i = 0; i < panels.columns(panel); ++i) {
      const Index filter = panels.first(panel) + i;
      if constexpr (sizeof(Integer) == 2) {
        if (layout.has_points)
          transform_squares<4>(rows.data() + i * per_row, layout.filters.channels, kToTaps);
      }
      for_each_weight(layout, [&](Index to, Index from) {
        weights[filter * size + to] =
            weight_of(static_cast<std::int8_t>(rows.data()[i * per_row + from]),
                      in[layout.largest() + filter]);
      });
    }
  });
}

}  // namespace

void pack_panel(const Filters& filters, Index panel, const float* weights, float* out) {
  const Panels panels(filters.count);
  const auto [count, channels, taps, transposed_weights] = filters;
  const Index size = channels * taps, width = panels.width(panel), columns = panels.columns(panel);
  if (columns < width) std::fill_n(out, size * width, 0.0F);
  const auto transpose = micro::kernels().transpose;
  if (transposed_weights) {
    weights += panels.first(panel) * taps;
    for (Index i = 0; i < channels; ++i, weights += count * taps) {
      float* const last_tap = out + (size - channels + i) * width;
      taps == 1 ? void(std::copy_n(weights, columns, last_tap))
                : transpose(columns, taps, weights, taps, last_tap, -channels * width);
    }
    return;
  }
  weights += panels.first(panel) * size;
  if (taps == 1) return transpose(columns, size, weights, size, out, width);
  constexpr Index kChannels = 16;
  std::vector<float> rows(static_cast<std::size_t>(kChannels * taps * width));
  for (Index first = 0; first < channels; first += kChannels) {
    const Index some = std::min(kChannels, channels - first);
    transpose(columns, some * taps, weights + first * taps, size, rows.data(), width);
    for (Index tap = 0; tap < taps; ++tap) {
      copy_rows(some, width, rows.data() + tap * width, taps * width,
                out + (tap * channels + first) * width, width);
    }
  }
}

Packing float_panels(const Filters& filters) {
  const Index size = filters.channels * filters.taps;
  const Index all = Panels(filters.count).whole_width() * size;
  const auto pack = [=](const float* weights, float* out) {
    for_each_panel(filters, [&](const Panels& panels, Index panel) {
      pack_panel(filters, panel, weights, out + panels.first(panel) * size);
    });
  };
  const auto pack_in_place = [=](float* weights, std::vector<char>& is_packed) {
    is_packed.resize(static_cast<std::size_t>(Panels(filters.count).count()));
    for_each_panel(filters, [&](const Panels& panels, Index panel) {
      if (is_packed.data()[panel] != 0) return;
      const Buffer copy = borrow(panels.width(panel) * size);
      pack_panel(filters, panel, weights, copy.get());
      std::copy_n(copy.get(), panels.width(panel) * size, weights + panels.first(panel) * size);
      is_packed.data()[panel] = 1;
    });
  };
  const auto unpack = [=](const float* in, float* weights) {
    for_each_panel(filters, [&](const Panels& panels, Index panel) {
      const Index first = panels.first(panel), width = panels.width(panel);
      for (Index i = 0; i < size; ++i) {
        const float* row =
            in + first * size + (i % filters.taps * filters.channels + i / filters.taps) * width;
        for (Index j = 0; j < panels.columns(panel); ++j) weights[(first + j) * size + i] = row[j];
      }
    });
  };
  Packing packing{{kFloatPanels, filters.count, filters.taps}, all, pack, unpack};
  if (all == filters.count * size) packing.pack_in_place = pack_in_place;
  return packing;
}

Packing bfloat16_panels(const Filters& filters) {
  const Index channels = filters.channels, taps = filters.taps, words = ceil_div(channels, 2);
  const auto pack = [=](const float* weights, float* out) {
    for_each_panel(filters, [&](const Panels& panels, Index panel) {
      const Index width = panels.width(panel);
      const Buffer floats = borrow(taps * channels * width);
      pack_panel(filters, panel, weights, floats.get());
      for (Index tap = 0; tap < taps; ++tap) {
        micro::kernels().bfloat16->pair_rows(
            channels, width, floats.get() + tap * channels * width,
            out + (panels.first(panel) * taps + tap * width) * words);
      }
    });
  };
  return {{kBfloat16Panels, filters.count, taps},
          Panels(filters.count).whole_width() * taps * words,
          pack};
}

float largest_size(const float* filter, Index count) {
  const micro::Bounds range = micro::kernels().range(filter, count);
  return std::max(range.high, -range.low);
}

std::int8_t weight_integer(float weight, float largest) {
  const float share = largest > 0 ? weight / largest * 127 : 0;
  return static_cast<std::int8_t>(share + std::copysign(0.5F, share));
}

IntegerPanels::IntegerPanels(const Filters& all, Index runs, const micro::IntegerKernels& readers)
    : filters(all),
      run_count(runs),
      depth(ceil_div(all.taps / runs * all.channels, readers.per_word)),
      kernels(&readers) {}

IntegerPanels IntegerPanels::in_points(const Filters& all) {
  IntegerPanels layout(all, all.taps, micro::kernels().integers);
  layout.run_count = 16;
  layout.has_points = true;
  return layout;
}

Index IntegerPanels::words() const {
  const Index side = kernels->side;
  return ceil_div(run_count * depth, side) * side;
}

Packing IntegerPanels::packing() const {
  const bool bytes = kernels->per_word == 4;
  const auto with = [layout = *this](auto move) {
    return [=](const float* in, float* out) { move(layout, in, out); };
  };
  return {{kIntegerPanels, filters.count, filters.taps, run_count, kernels->per_word, has_points,
           centres()},
          largest() + filters.count,
          with(bytes ? pack_integers<std::int8_t> : pack_integers<std::int16_t>),
          with(bytes ? unpack_integers<std::int8_t> : unpack_integers<std::int16_t>)};
}

}  // namespace mxnet::core::kernels
