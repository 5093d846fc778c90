// Gluon's changes of colour, on a picture of shape (height, width, channels) with values to 255.
#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/random/stream.h"
#include "operators/defined.h"
#include "simd/loops.h"

namespace mxnet::core {
namespace {

// Only the brightness and the contrast of a grey picture change.
class Picture {
 public:
  Picture(float* values, const ArrayView& given)
      : values_(values),
        size_(given.size()),
        is_grey_(given.shape()[2] == 1),
        has_bytes_(!is_float(given.type())) {}

  void brighten(float factor) { scale(factor, 0); }

  void contrast(float factor) {
    const double sum = simd::sum(is_grey_ ? size_ : size_ / 3, [this](Index i) {
      return is_grey_ ? values_[i] : grey_of(values_ + 3 * i);
    });
    scale(factor,
          static_cast<float>((1 - factor) * sum * (is_grey_ ? 1 : 3) / static_cast<double>(size_)));
  }

  void saturate(float factor) {
    each_pixel([=](float* rgb) {
      const float grey = grey_of(rgb) * (1 - factor);
      for (int c = 0; c < 3; ++c) rgb[c] = grey + rgb[c] * factor;
    });
  }

  // Turns the hue by this part of a circle, which keeps the largest and the least channel.
  void turn_hue(float turns) {
    each_pixel([sixths = 6 * (turns - std::floor(turns))](float* rgb) {
      const float r = rgb[0], g = rgb[1], b = rgb[2], high = std::max(r, std::max(g, b)),
                  range = high - std::min(r, std::min(g, b));
      const float gap = high == r ? g - b : high == g ? b - r + 2 * range : r - g + 4 * range;
      const float hue = (range > 0 ? gap / range : 0) + sixths;
      for (int c = 0; c < 3; ++c) {
        const float place = hue + static_cast<float>(5 - 2 * c),
                    sector = place - 6 * std::floor(place / 6);
        rgb[c] = high - range * std::max(0.0F, std::min(1.0F, std::min(sector, 4 - sector)));
      }
    });
  }

  // AlexNet's shift along the principal components of ImageNet's colours.
  void light(std::array<double, 3> by) {
    constexpr double kValues[] = {55.46, 4.794, 1.148};
    constexpr double kVectors[3][3] = {
        {-0.5675, 0.7192, 0.4009}, {-0.5808, -0.0045, -0.8140}, {-0.5836, -0.6948, 0.4203}};
    std::array<float, 3> shift{};
    for (std::size_t i = 0; i < 9; ++i)
      shift[i / 3] += static_cast<float>(kVectors[i / 3][i % 3] * kValues[i % 3] * by[i % 3]);
    each_pixel([=](float* rgb) {
      for (std::size_t c = 0; c < 3; ++c) rgb[c] += shift[c];
    });
  }

 private:
  static float grey_of(const float* rgb) {
    return 0.299F * rgb[0] + 0.587F * rgb[1] + 0.114F * rgb[2];
  }

  void scale(float factor, float shift) {
    simd::fill(size_, values_, [=, x = values_](Index i) { return x[i] * factor + shift; });
    keep_type();
  }

  template <typename Change>
  void each_pixel(Change change) {
    simd::run([=, rgb = values_, count = is_grey_ ? 0 : size_ / 3] {
      for (Index i = 0; i < count; ++i) change(rgb + 3 * i);
    });
    keep_type();
  }

  void keep_type() {
    if (has_bytes_)
      simd::fill(size_, values_,
                 [x = values_](Index i) { return std::trunc(std::clamp(x[i], 0.0F, 255.0F)); });
  }

  float* values_;
  Index size_;
  bool is_grey_;
  bool has_bytes_;
};

Definition recolouring(const std::function<void(Picture&, RandomStream&)>& change,
                       bool is_random = true) {
  const auto shapes = [](Shapes& inputs) {
    require_rank("data", inputs[0], 3, 3);
    if (inputs[0][2] != 1) complete("data", inputs[0], {inputs[0][0], inputs[0][1], 3});
    return inputs;
  };
  const auto types = [](const DTypes& inputs) {
    if (inputs[0] != DType::kUint8) require_float(inputs[0]);
    return inputs;
  };
  Definition made{1, types, shapes, [=](const Forward& call) {
                    RandomStream random(is_random ? call.context.draw_seed() : 0, 0);
                    write_as<float>(call.outputs[0], [&](float* values) {
                      convert(call.inputs[0], {values, call.inputs[0].shape()});
                      Picture picture(values, call.inputs[0]);
                      change(picture, random);
                    });
                  }};
  made.is_random = is_random;
  return made;
}

struct Jitter {
  void operator()(Picture& picture, RandomStream& random) const {
    (picture.*change)(static_cast<float>(low + (high - low) * random.uniform()));
  }

  const char* name;
  void (Picture::*change)(float);
  double low = 0;
  double high = 0;
};

constexpr std::array<Jitter, 4> kJitters{{{"brightness", &Picture::brighten},
                                          {"contrast", &Picture::contrast},
                                          {"saturation", &Picture::saturate},
                                          {"hue", &Picture::turn_hue}}};

// All four, in a random order.
Definition colour_jitter(Attributes& attributes) {
  std::vector<Jitter> wanted;
  for (const Jitter& one : kJitters) {
    const double reach = required(one.name, attributes.real(one.name)),
                 middle = &one == &kJitters.back() ? 0 : 1;
    if (reach > 0) wanted.push_back({one.name, one.change, middle - reach, middle + reach});
  }
  return recolouring([=](Picture& picture, RandomStream& random) {
    for (std::vector<Jitter> left = wanted; !left.empty();) {
      const auto next = left.begin() + random.below(static_cast<Index>(left.size()));
      (*next)(picture, random);
      left.erase(next);
    }
  });
}

}  // namespace

void add_colours(Catalogue& catalogue) {
  for (const Jitter& one : kJitters) {
    define(catalogue, {std::string("_image_random_") + one.name}, [=](Attributes& given) {
      return recolouring(Jitter{one.name, one.change,
                                required("min_factor", given.real("min_factor")),
                                required("max_factor", given.real("max_factor"))});
    });
  }
  define(catalogue, "_image_random_color_jitter", colour_jitter);
  define(catalogue, "_image_adjust_lighting", [](Attributes& given) {
    const std::vector<double> by = required("alpha", given.reals("alpha"));
    if (by.size() != 3) refuse("alpha needs three numbers");
    return recolouring(
        [=](Picture& picture, RandomStream& /*unused*/) { picture.light({by[0], by[1], by[2]}); },
        false);
  });
  define(catalogue, "_image_random_lighting", [](Attributes& given) {
    return recolouring([spread = given.real("alpha_std").value_or(0.05)](Picture& picture,
                                                                         RandomStream& random) {
      picture.light({spread * random.normal(), spread * random.normal(), spread * random.normal()});
    });
  });
}

}  // namespace mxnet::core
