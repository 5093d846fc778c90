// Gluon's transforms of pictures, which are (height, width, channels), with any batch axis first.
#include <algorithm>
#include <array>
#include <cmath>

#include "base/parallel.h"
#include "kernels/eltwise/special.h"

#include "operators/defined.h"
#include "simd/loops.h"

namespace mxnet::core {
namespace {

// The axis of the height.
std::size_t height_axis(const Shape& picture) {
  require_rank("data", picture, 3, 4);
  return picture.size() - 3;
}

View planes_of(const Shape& picture) {
  View view(picture);
  view.permute(height_axis(picture) == 0 ? Shape{2, 0, 1} : Shape{0, 3, 1, 2});
  return view;
}

void to_tensor(const Forward& call) {
  const float most = 255;
  const Array scaled =
      evaluate("broadcast_div", {}, {converted(call.inputs[0], DType::kFloat32), {&most, {1}}});
  planes_of(scaled.shape()).copy(scaled, call.outputs[0]);
}

// This one takes the channels first.
Definition normalize(Attributes& attributes) {
  const std::vector<double> means = attributes.reals("mean").value_or(std::vector{0.0});
  const std::vector<double> deviations = attributes.reals("std").value_or(std::vector{1.0});
  const auto shapes = [=](Shapes& inputs) {
    const auto channels = static_cast<std::size_t>(inputs[0][height_axis(inputs[0])]);
    for (const std::size_t count : {means.size(), deviations.size()}) {
      if (count != 1 && count < channels)
        refuse("mean and std need one value, or one for each channel");
    }
    return inputs;
  };
  return {1, {}, shapes, [=](const Forward& call) {
            const Shape picture = trailing(call.inputs[0].shape(), 3);
            const Index pixels = picture[1] * picture[2];
            for_each_item(call.inputs[0].size() / pixels, pixels, [&](Index plane) {
              const auto own = [&](const std::vector<double>& all) {
                return static_cast<float>(all.data()[all.size() == 1 ? 0 : plane % picture[0]]);
              };
              simd::fill(pixels, call.outputs[0].data() + plane * pixels,
                         [in = call.inputs[0].data() + plane * pixels, mean = own(means),
                          by = own(deviations)](Index i) { return (in[i] - mean) / by; });
            });
          }};
}

View flipped(const Shape& picture, std::size_t axis) {
  View view(picture);
  axis += height_axis(picture);
  view.narrow(axis, picture[axis] - 1, picture[axis], -1);
  return view;
}

ViewRule crop(Attributes& attributes) {
  const auto get = [&](const char* name) { return required(name, attributes.integer(name)); };
  return [first = Shape{get("y"), get("x")},
          size = Shape{get("height"), get("width")}](const Shape& picture) {
    View view(picture);
    for (std::size_t i = 0, axis = height_axis(picture); i < 2; ++i, ++axis) {
      if (first[i] < 0 || size[i] < 1 || first[i] + size[i] > picture[axis])
        refuse("the crop is outside " + to_string(picture));
      view.narrow(axis, first[i], size[i]);
    }
    return view;
  };
}

// OpenCV's numbers, which MXNet passes on.
enum Interpolation { kNearest, kLinear, kCubic, kArea, kLanczos };

// The weights of `taps` adjacent input pixels, for each pixel along one axis of the output.
struct Resampling {
  Resampling(Interpolation kind, Index from, Index to, bool shrinks) {
    const double scale = 1 / (static_cast<double>(to) / static_cast<double>(from));
    const bool averages = kind == kArea && shrinks;
    taps = averages ? truncated(std::ceil(scale)) + 1 : std::array<Index, 5>{1, 2, 4, 2, 8}[kind];
    for (Index i = 0; i < to; ++i) {
      const double start = static_cast<double>(i) * scale;
      double centre =
          kind == kNearest || kind == kArea ? start : static_cast<float>(start + scale / 2 - 0.5);
      if (kind == kArea && !shrinks) {
        // Unless both axes shrink, OpenCV mixes two pixels.
        const double beyond =
            std::max(0.0, static_cast<double>(i + 1) - (std::floor(start) + 1) / scale);
        centre = std::floor(start) + beyond - std::floor(beyond);
      }
      const Index first =
          truncated(std::floor(centre)) - (kind == kCubic || kind == kLanczos ? taps / 2 - 1 : 0);
      double total = 0;
      for (Index k = first; k < first + taps; ++k) {
        const auto place = static_cast<double>(k);
        const double covered =
            std::max(0.0, std::min(place + 1, start + scale) - std::max(place, start));
        pixels.push_back(std::clamp<Index>(k, 0, from - 1));
        total += weights.emplace_back(
            static_cast<float>(averages ? covered : weight(kind, std::fabs(place - centre))));
      }
      std::for_each(weights.end() - taps, weights.end(),
                    [=](float& one) { one /= static_cast<float>(total); });
    }
  }

  static double weight(Interpolation kind, double d) {
    if (kind == kNearest || d < 1e-6) return 1;
    if (kind == kLinear || kind == kArea) return 1 - d;
    if (kind == kLanczos)
      return std::sin(kPi * d) * std::sin(kPi * d / 4) * 4 / (kPi * kPi * d * d);
    return d <= 1 ? (1.25 * d - 2.25) * d * d + 1 : ((3.75 - 0.75 * d) * d - 6) * d + 3;
  }

  Index taps;
  Shape pixels;
  std::vector<float> weights;
};

// Each output row is first mixed from whole input rows, and then resampled along its width.
template <typename T>
void resample(const Resampling& down, const Resampling& across, const Shape& from, const T* in,
              const ArrayTarget& target, float* out) {
  const Shape to = trailing(target.shape(), 3);
  const Index channels = to[2], length = from[1] * channels;
  for_each_block(
      target.size() / to[1] / channels, items_per_task(down.taps * length),
      [&](Index first, Index count) {
        std::vector<float> scratch(static_cast<std::size_t>(length + 3));
        float* const mixed = scratch.data();
        for (Index row = first; row < first + count; ++row) {
          for (Index k = 0, tap = row % to[0] * down.taps; k < down.taps; ++k, ++tap) {
            const T* const line = in + (row / to[0] * from[0] + down.pixels.data()[tap]) * length;
            simd::fill_wide(length, mixed, [=, weight = down.weights.data()[tap]](Index i) {
              return (k > 0 ? mixed[i] : 0) + weight * static_cast<float>(line[i]);
            });
          }
          float *result = out + row * to[1] * channels, *const end = result + to[1] * channels;
          for (Index x = 0; x < to[1]; ++x, result += channels) {
            // Four channels at a time. The next pixel overwrites any excess.
            for (Index c = 0; c < channels; c += 4) {
              std::array<float, 4> sums{};
              for (Index tap = x * across.taps; tap < (x + 1) * across.taps; ++tap) {
                const float* const pixel = mixed + across.pixels.data()[tap] * channels + c;
                for (std::size_t i = 0; i < 4; ++i)
                  sums[i] += across.weights.data()[tap] * pixel[i];
              }
              result + c + 4 <= end ? std::copy_n(sums.begin(), 4, result + c)
                                    : std::copy_n(sums.begin(), channels - c, result + c);
            }
          }
        }
      });
}

// `size` is a width and a height, or one number: for both, or for the shorter side.
Definition resize(Attributes& attributes, const Shape& size, bool keeps_ratio) {
  const auto kind =
      attributes
          .choice<Interpolation>(
              "interp",
              {{"0", kNearest}, {"1", kLinear}, {"2", kCubic}, {"3", kArea}, {"4", kLanczos}})
          .value_or(kLinear);
  if (size.empty() || size.size() > 2 || size[0] < 1 || size.back() < 1)
    refuse("size is " + to_string(size) + ", expected one or two positive numbers");
  const auto shapes = [=](Shapes& inputs) {
    Shape out = inputs[0];
    Index &height = out[height_axis(out)], &width = out[height_axis(out) + 1];
    const Index shorter = std::min(height, width);
    if (shorter == 0) refuse("the image is empty");
    const bool scales = keeps_ratio && size.size() == 1;
    height = scales ? height * size[0] / shorter : size.back();
    width = scales ? width * size[0] / shorter : size[0];
    return Shapes{out};
  };
  const auto types = [](const DTypes& inputs) {
    if (inputs[0] != DType::kUint8) require_float(inputs[0]);
    return inputs;
  };
  return {1, types, shapes, [=](const Forward& call) {
            const ArrayView& data = call.inputs[0];
            const ArrayTarget& out = call.outputs[0];
            const Shape from = trailing(data.shape(), 3), to = trailing(out.shape(), 3);
            const bool shrinks = to[0] <= from[0] && to[1] <= from[1];
            const Resampling down(kind, from[0], to[0], shrinks),
                across(kind, from[1], to[1], shrinks);
            if (is_float(data.type()))
              return resample(down, across, from, data.data(), out, out.data());
            write_as<float>(out, [&](float* values) {
              resample(down, across, from, data.data<std::uint8_t>(), out, values);
              simd::fill_wide(out.size(), values,
                              [=](Index i) { return std::clamp(values[i] + 0.5F, 0.0F, 255.0F); });
            });
          }};
}

Definition border(Attributes& attributes) {
  const auto get = [&](const char* name) { return required(name, attributes.integer(name)); };
  const Shape widths{get("top"), get("bot"), get("left"), get("right"), 0, 0};
  const std::string mode =
      attributes
          .choice<const char*>(
              "type", {{"0", "constant"}, {"1", "edge"}, {"2", "symmetric"}, {"4", "reflect"}})
          .value_or("constant");
  std::vector<double> colour = attributes.reals("values").value_or(std::vector<double>());
  const double grey = attributes.real("value").value_or(0);
  const RawAttributes padding{{"mode", mode}, {"pad_width", to_string(widths)}};
  const OperatorPointer pad = create(Catalogue::all().find("_npi_pad"), padding);
  return {1, like_first, [=](Shapes& inputs) { return pad->infer_shapes(inputs); },
          [=](const Forward& call) {
            const ArrayTarget& out = call.outputs[0];
            if (mode != "constant") return run_forward(*pad, call);
            std::vector<double> pixel = colour;
            pixel.resize(static_cast<std::size_t>(out.shape()[2]), colour.empty() ? grey : 0);
            const Array row = evaluate("tile", {{"reps", std::to_string(out.shape()[1])}},
                                       {converted({pixel, {out.shape()[2]}}, out.type())});
            evaluate("tile", {{"reps", std::to_string(out.shape()[0])}}, {row}, out);
            View inside(out.shape());
            inside.narrow(0, widths[0], call.inputs[0].shape()[0]);
            inside.narrow(1, widths[2], call.inputs[0].shape()[1]);
            inside.assign(call.inputs[0], out);
          }};
}

}  // namespace

void add_images(Catalogue& catalogue) {
  define(catalogue, "_image_to_tensor", [](Attributes& /*none*/) {
    return Definition{1, always({DType::kFloat32}),
                      [](Shapes& inputs) { return Shapes{planes_of(inputs[0]).extents}; },
                      to_tensor};
  });
  define(catalogue, "_image_normalize", normalize);
  define_view(catalogue, "_image_crop", crop);
  for (const std::size_t axis : {0U, 1U}) {
    const std::string name = axis == 0 ? "flip_top_bottom" : "flip_left_right";
    define_view(catalogue, {"_image_" + name}, [=](Attributes& /*none*/) {
      return [=](const Shape& picture) { return flipped(picture, axis); };
    });
    define(catalogue, {"_image_random_" + name}, [=](Attributes& /*none*/) {
      return Definition{
          1, like_first, [=](Shapes& inputs) { return Shapes{flipped(inputs[0], axis).extents}; },
          [=](const Forward& call) {
            const Shape& picture = call.inputs[0].shape();
            (call.context.draw_seed() % 2 == 0 ? View(picture) : flipped(picture, axis))
                .copy(call.inputs[0], call.outputs[0]);
          }}
          .at_random();
    });
  }
  define(catalogue, "_image_resize", [](Attributes& given) {
    return resize(given, given.integers("size").value_or(Shape()),
                  given.boolean("keep_ratio") == true);
  });
  define(catalogue, "_cvimresize", [](Attributes& given) {
    return resize(given, {required("w", given.integer("w")), required("h", given.integer("h"))},
                  false);
  });
  define(catalogue, "_cvcopyMakeBorder", border);
}

}  // namespace mxnet::core
