// Image upsampling and resizing.
#include <algorithm>
#include <array>
#include <utility>

#include "base/buffers.h"
#include "base/parallel.h"
#include "mxnet_core/deconvolution.h"
#include "operators/catalogue.h"
#include "simd/loops.h"

namespace mxnet::core {
namespace {

// Upsamples each input to `scale` times the size of the first, then concatenates or sums them.
class NearestOperator final : public Operator {
 public:
  NearestOperator(Index scale, std::size_t count, bool sums)
      : scale_(scale), count_(count), sums_(sums) {}

  std::size_t input_count() const override { return count_; }

  Shapes infer_shapes(Shapes& inputs) const override {
    for (const Shape& part : inputs) require_rank("data", part, 4, 4);
    Shape out{inputs[0][0], sums_ ? inputs[0][1] : 0, inputs[0][2] * scale_, inputs[0][3] * scale_};
    for (Shape& part : inputs) {
      const Index scale = out[2] / std::max<Index>(part[2], 1);
      if (scale == 0 || out[2] % scale != 0 || out[3] % scale != 0) {
        refuse("no whole factor takes " + to_string(part) + " to the output's size");
      }
      complete("data", part, {out[0], sums_ ? out[1] : part[1], out[2] / scale, out[3] / scale});
      if (!sums_) out[1] += part[1];
    }
    return {out};
  }

  bool keeps_samples_apart() const override { return count_ == 1; }

  std::optional<View> view_of(const Shapes& inputs, std::size_t /*output*/) const override {
    if (count_ != 1) return std::nullopt;
    View view(inputs[0]);
    view.repeat(4, scale_);
    view.repeat(3, scale_);
    return view;
  }

  void forward(const Forward& call) const override {
    const Shape& shape = call.outputs[0].shape();
    const Index height = shape[2], width = shape[3];
    Index channel = 0;
    for (const ArrayView& part : call.inputs) {
      const Index channels = part.shape()[1], scale = height / part.shape()[2];
      const bool adds = sums_ && &part != call.inputs.data();
      for_each_block(
          shape[0] * channels, items_per_task(height * width), [&](Index first, Index count) {
            for (Index i = first; i < first + count; ++i) {
              const Index plane = i / channels * shape[1] + channel + i % channels;
              enlarge(part.data() + i * (height / scale) * (width / scale), height, width, scale,
                      adds, call.outputs[0].data() + plane * height * width);
            }
          });
      if (!sums_) channel += channels;
    }
  }

 private:
  static void enlarge(const float* in, Index height, Index width, Index scale, bool adds,
                      float* out) {
    for (Index y = 0; y < height; ++y) {
      const float* from = in + y / scale * (width / scale);
      for (const float* end = out + width; out < end; ++from) {
        for (Index i = 0; i < scale; ++i, ++out) *out = adds ? *out + *from : *from;
      }
    }
  }

  Index scale_;
  std::size_t count_;
  bool sums_;
};

// UpSampling's "bilinear" mode: a depthwise Deconvolution with weights from the model.
class BilinearDeconvolutionOperator final : public Operator {
 public:
  explicit BilinearDeconvolutionOperator(Index scale) : scale_(scale) {}

  std::size_t input_count() const override { return 2; }
  bool is_weight(std::size_t input) const override { return input == 1; }
  bool completes() const override { return true; }

  Shapes infer_shapes(Shapes& inputs) const override {
    require_rank("data", inputs[0], 4, 4);
    const Index kernel = 2 * scale_ - scale_ % 2;
    complete("weight", inputs[1], {inputs[0][1], 1, kernel, kernel});
    return {deconvolution_output_shape(param(inputs[0]), inputs[0], inputs[1])};
  }

  void forward(const Forward& call) const override {
    deconvolution_forward(param(call.inputs[0].shape()), call.inputs[0], call.inputs[1],
                          std::nullopt, call.outputs[0]);
  }

 private:
  DeconvolutionParam param(const Shape& data) const {
    return {{{scale_, scale_}, {1, 1}, {scale_ / 2, scale_ / 2}, data[1]}, {}, {}};
  }

  Index scale_;
};

std::unique_ptr<Operator> make_upsampling(Attributes& attributes) {
  const Index scale = required("scale", attributes.positive("scale"));
  const bool sums = attributes.choice("multi_input_mode", {"concat", "sum"}) == "sum";
  const auto count = static_cast<std::size_t>(attributes.positive("num_args").value_or(1));
  attributes.ignore({"num_filter", "workspace"});
  if (required("sample_type", attributes.choice("sample_type", {"nearest", "bilinear"})) ==
      "nearest") {
    return std::make_unique<NearestOperator>(scale, count, sums);
  }
  return std::make_unique<BilinearDeconvolutionOperator>(scale);
}

class BilinearOperator final : public Operator {
 public:
  explicit BilinearOperator(Attributes& attributes)
      : rule_(attributes
                  .choice<Rule>("mode", {{"size", kSize},
                                         {"odd_scale", kOddScale},
                                         {"like", kLike},
                                         {"to_even_down", kEvenDown},
                                         {"to_even_up", kEvenUp},
                                         {"to_odd_down", kOddDown},
                                         {"to_odd_up", kOddUp}})
                  .value_or(kSize)),
        size_{attributes.positive("height").value_or(1), attributes.positive("width").value_or(1)},
        aligns_corners_(attributes.boolean("align_corners").value_or(true)) {
    // MXNet ignores scale_width without scale_height.
    const auto down = attributes.real("scale_height"), across = attributes.real("scale_width");
    if (!down && rule_ != kOddScale) return;
    scales_ = {static_cast<float>(required("scale_height", down)),
               static_cast<float>(required("scale_width", across))};
  }

  std::size_t input_count() const override { return rule_ == kLike ? 2 : 1; }
  bool reads(std::size_t input) const override { return input == 0; }

  Shapes infer_shapes(Shapes& inputs) const override {
    for (const Shape& image : inputs) require_rank("data", image, 4, 4);
    Shape out = inputs[0];
    if (out[2] == 0 || out[3] == 0) refuse("the image is empty");
    for (std::size_t i = 0; i < 2; ++i) out[i + 2] = resized(i, inputs.back()[i + 2]);
    element_count(out);
    return {out};
  }

  bool keeps_samples_apart() const override { return true; }

  OperatorPointer channels_last(const Shape& /*data*/) const override {
    return copy_with(*this, &BilinearOperator::first_axis_, 1);
  }

  // Each input row is resized along the width once, and two of those are mixed into an output row.
  void forward(const Forward& call) const override {
    const Shape &from = call.inputs[0].shape(), &to = call.outputs[0].shape();
    const Index in_height = from[first_axis_], height = to[first_axis_];
    const Index channels = extent_of(to, first_axis_ + 2, 4), row = to[first_axis_ + 1] * channels;
    const std::vector<Tap> down = taps(in_height, height),
                           across = taps(from[first_axis_ + 1], to[first_axis_ + 1]);
    const Index block = std::max<Index>(8, items_per_task(row));
    for_each_block(extent_of(to, 0, first_axis_ + 1), block, [&](Index first, Index count) {
      const Buffer rows = borrow(2 * row);
      std::array<Index, 2> held{-1, -1};
      const auto widened = [&](Index y) {
        float* const out = rows.get() + y % 2 * row;
        if (std::exchange(held.data()[y % 2], y) != y)
          widen(across, channels, call.inputs[0].data() + y * from[first_axis_ + 1] * channels,
                out);
        return out;
      };
      for (Index i = first; i < first + count; ++i) {
        const Tap y = down.data()[i % height];
        const float *above = widened(i / height * in_height + y.first),
                    *below = widened(i / height * in_height + y.second);
        simd::fill(row, call.outputs[0].data() + i * row,
                   [=](Index x) { return y.mix(above[x], below[x]); });
      }
    });
  }

 private:
  enum Rule { kSize, kOddScale, kLike, kEvenDown, kEvenUp, kOddDown, kOddUp };

  struct Tap {
    float mix(float a, float b) const { return share == 0 ? a : (1 - share) * a + share * b; }

    Index first;
    Index second;
    float share;  ///< The interpolation weight of `second`.
  };

  static void widen(const std::vector<Tap>& across, Index channels, const float* in, float* out) {
    if (channels == 1) {
      for (const Tap& x : across) *out++ = x.mix(in[x.first], in[x.second]);
      return;
    }
    for (const Tap& x : across) {
      simd::fill(channels, out,
                 [x, left = in + x.first * channels, right = in + x.second * channels](Index c) {
                   return x.mix(left[c], right[c]);
                 });
      out += channels;
    }
  }

  Index resized(std::size_t axis, Index extent) const {
    const Index odd = extent % 2;
    if (rule_ == kLike) return extent;
    if (rule_ == kEvenDown || rule_ == kEvenUp)
      return rule_ == kEvenUp ? extent + odd : extent - odd;
    if (rule_ == kOddDown || rule_ == kOddUp) return extent + (rule_ == kOddUp ? 1 - odd : odd - 1);
    if (scales_.empty()) return size_[axis];
    const Index kept = rule_ == kOddScale ? odd : 0;
    return truncated(scales_[axis] * static_cast<float>(extent - kept)) + kept;
  }

  std::vector<Tap> taps(Index from, Index to) const {
    const Index corners = aligns_corners_ ? 1 : 0;
    const float scale =
        to > 1 ? static_cast<float>(from - corners) / static_cast<float>(to - corners) : 0;
    std::vector<Tap> result;
    for (Index i = 0; i < to; ++i) {
      const auto at = static_cast<float>(i);
      const float place = aligns_corners_ ? scale * at : std::max(0.0F, scale * (at + 0.5F) - 0.5F);
      const Index first = std::min(truncated(place), from - 1);
      result.push_back({first, std::min(first + 1, from - 1), place - static_cast<float>(first)});
    }
    return result;
  }

  Rule rule_;
  std::array<Index, 2> size_;
  bool aligns_corners_;
  std::vector<float> scales_;
  std::size_t first_axis_ = 2;  ///< Of the height and the width.
};

}  // namespace

void add_resizing(Catalogue& catalogue) {
  catalogue.add("UpSampling", make_upsampling);
  catalogue.add<BilinearOperator>("_contrib_BilinearResize2D");
}

}  // namespace mxnet::core
