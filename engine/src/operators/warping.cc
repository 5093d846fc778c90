// Operators that read an image at computed places: spatial transformers, deformable convolutions,
// and FlowNet's correlation.
#include "base/parallel.h"
#include "kernels/common/weighted.h"
#include "kernels/gemm/gemm.h"
#include "mxnet_core/convolution.h"
#include "operators/bilinear.h"
#include "operators/defined.h"
#include "simd/loops.h"

namespace mxnet::core {
namespace {

void require_image(const Shape& data) {
  require_rank("data", data, 4, 4);
  if (data[2] * data[3] == 0) refuse("the image is empty");
}

// A grid has x and then y for each pixel of the output, from -1 to 1 across the data.
void sample_grid(const ArrayView& data, const float* grid, const ArrayTarget& out) {
  constexpr Index kPixels = 256;
  const Shape& shape = data.shape();
  const Index pixels = out.shape()[2] * out.shape()[3], tiles = ceil_div(pixels, kPixels);
  for_each_item(shape[0] * tiles, 4 * kPixels * shape[1], [&](Index tile) {
    const Index sample = tile / tiles, first = tile % tiles * kPixels,
                count = std::min(kPixels, pixels - first);
    const float *const x = grid + 2 * sample * pixels + first, *const y = x + pixels;
    const auto place = [](float unit, Index extent) {
      return (unit + 1) * static_cast<float>(extent - 1) / 2;
    };
    BilinearPoint points[kPixels];
    for (Index i = 0; i < count; ++i)
      points[i] =
          BilinearPoint::padded(place(y[i], shape[2]), place(x[i], shape[3]), shape[2], shape[3]);
    for (Index plane = sample * shape[1]; plane < (sample + 1) * shape[1]; ++plane) {
      const float* const in = data.data() + plane * shape[2] * shape[3];
      float* const results = out.data() + plane * pixels + first;
      for (Index i = 0; i < count; ++i) results[i] = points[i].of(in);
    }
  });
}

// Calls `write(row, plane, y, height, width)` for each row of each plane.
template <typename Write>
void for_each_grid_row(const ArrayTarget& grid, const Write& write) {
  const Index height = grid.shape()[2], width = grid.shape()[3];
  for_each_item(2 * grid.shape()[0] * height, width, [&](Index row) {
    write(grid.data() + row * width, row / height, row % height, height, width);
  });
}

void affine_grid(const float* theta, const ArrayTarget& grid) {
  for_each_grid_row(grid, [=](float* out, Index plane, Index y, Index height, Index width) {
    const float *const own = theta + 3 * plane, step = 2 / static_cast<float>(width - 1);
    const float rest =
        own[1] * (2 * static_cast<float>(y) / static_cast<float>(height - 1) - 1) + own[2];
    simd::fill(width, out, [=, a = own[0]](Index x) {
      return a * (static_cast<float>(static_cast<int>(x)) * step - 1) + rest;
    });
  });
}

void flow_grid(const ArrayView& flow, const ArrayTarget& grid) {
  for_each_grid_row(grid, [&](float* out, Index plane, Index y, Index height, Index width) {
    const bool across = plane % 2 == 0;
    const float half = static_cast<float>((across ? width : height) - 1) / 2;
    simd::fill(width, out, [=, in = flow.data() + (plane * height + y) * width](Index x) {
      return (in[x] + static_cast<float>(static_cast<int>(across ? x : y))) / half - 1;
    });
  });
}

Shape affine_shape(Shape& theta, const Shape& target) {
  require_rank("the transform", theta, 2, 2);
  complete("the transform", theta, {theta[0], 6});
  if (target[0] < 1 || target[1] < 1) refuse("target_shape is not positive");
  return {theta[0], 2, target[0], target[1]};
}

Definition grid_generator(Attributes& attributes) {
  const Shape target = attributes.pair("target_shape").value_or(Shape{0, 0});
  if (required("transform_type", attributes.choice("transform_type", {"affine", "warp"})) ==
      "affine") {
    return {1,
            {},
            [=](Shapes& inputs) { return Shapes{affine_shape(inputs[0], target)}; },
            [](const Forward& call) { affine_grid(call.inputs[0].data(), call.outputs[0]); }};
  }
  const auto shapes = [](Shapes& inputs) {
    require_rank("data", inputs[0], 4, 4);
    complete("data", inputs[0], {inputs[0][0], 2, inputs[0][2], inputs[0][3]});
    return inputs;
  };
  return {1, {}, shapes, [](const Forward& call) { flow_grid(call.inputs[0], call.outputs[0]); }};
}

Shapes sampled_shape(const Shape& data, Shape grid) {
  require_image(data);
  require_rank("grid", grid, 4, 4);
  complete("grid", grid, {data[0], 2, grid[2], grid[3]});
  return {{data[0], data[1], grid[2], grid[3]}};
}

Definition bilinear_sampler(Attributes& attributes) {
  attributes.ignore({"cudnn_off"});
  return {2,
          {},
          [](Shapes& inputs) { return sampled_shape(inputs[0], inputs[1]); },
          [](const Forward& call) {
            sample_grid(call.inputs[0], call.inputs[1].data(), call.outputs[0]);
          }};
}

Definition spatial_transformer(Attributes& attributes) {
  const Shape target = attributes.pair("target_shape").value_or(Shape{0, 0});
  attributes.choice("transform_type", {"affine"});
  attributes.choice("sampler_type", {"bilinear"});
  attributes.ignore({"cudnn_off"});
  return {2,
          {},
          [=](Shapes& inputs) { return sampled_shape(inputs[0], affine_shape(inputs[1], target)); },
          [=](const Forward& call) {
            const Array grid(DType::kFloat32, joined({call.inputs[0].shape()[0], 2}, target));
            affine_grid(call.inputs[1].data(), grid);
            sample_grid(call.inputs[0], grid.data(), call.outputs[0]);
          }};
}

// The inputs are data, offsets, a mask if it is modulated (DCNv2), weight and bias.
class Deformable {
 public:
  Deformable(Attributes& attributes, bool modulated)
      : weight(modulated ? 3 : 2),
        kernel_(required("kernel", attributes.pair("kernel"))),
        filters_(required("num_filter", attributes.positive("num_filter"))),
        parts_(attributes.positive("num_deformable_group").value_or(1)) {
    const auto pair = [&](const char* name, Index otherwise) {
      const Shape given = attributes.integers(name).value_or(Shape());
      return given.empty() ? Shape{otherwise, otherwise} : given;
    };
    param_ = {pair("stride", 1), pair("dilate", 1), pair("pad", 0),
              attributes.positive("num_group").value_or(1)};
    attributes.choice("layout", {"NCHW"});
    attributes.ignore({"workspace", "im2col_step"});
  }

  Shapes operator()(Shapes& inputs) const {
    const Shape& data = inputs[0];
    require_image(data);
    if (data[1] == 0 || data[1] % parts_ != 0)
      refuse("num_deformable_group does not divide the channels");
    complete("weight", inputs[weight], convolution_weight_shape(param_, data, filters_, kernel_));
    if (inputs.size() > weight + 1) complete("bias", inputs.back(), {filters_});
    const Shape out = convolution_output_shape(param_, data, inputs[weight]);
    const Index points = element_count({parts_, kernel_[0], kernel_[1], 2}) / 2;
    complete("offset", inputs[1], {out[0], 2 * points, out[2], out[3]});
    if (weight == 3) complete("mask", inputs[2], {out[0], points, out[2], out[3]});
    return {out};
  }

  // im2col and GEMM, on a tile of pixels at a time.
  void operator()(const Forward& call) const {
    const Shape &data = call.inputs[0].shape(), &out = call.outputs[0].shape();
    const Index pixels = out[2] * out[3], tiles = ceil_div(pixels, kTile),
                taps = kernel_[0] * kernel_[1];
    const Index depth = data[1] / param_.groups * taps, filters = filters_ / param_.groups;
    fill_with_bias({out[0], filters_, pixels},
                   call.inputs.size() > weight + 1 ? call.inputs.back().data() : nullptr,
                   call.outputs[0].data());
    for_each_item(out[0] * tiles, 4 * kTile * depth, [&](Index tile) {
      const Index sample = tile / tiles, first = tile % tiles * kTile,
                  count = std::min(kTile, pixels - first);
      const Buffer columns = borrow(data[1] * taps * count);
      for (Index point = 0; point < parts_ * taps; ++point)
        gather(call, sample, point, {first, first + count}, columns.get());
      for (Index group = 0; group < param_.groups; ++group) {
        kernels::gemm(
            filters, count, depth,
            blas::plain(call.inputs[weight].data() + group * filters * depth),
            blas::plain(columns.get() + group * depth * count), blas::Write::kAdd,
            {call.outputs[0].data() + (sample * filters_ + group * filters) * pixels + first,
             pixels});
      }
    });
  }

  std::size_t weight;

 private:
  static constexpr Index kTile = 128;

  // The rows of the columns for one tap of one deformable group.
  void gather(const Forward& call, Index sample, Index point, kernels::Range tile,
              float* columns) const {
    const Shape &data = call.inputs[0].shape(), &out = call.outputs[0].shape();
    const Index pixels = out[2] * out[3], taps = kernel_[0] * kernel_[1], tap = point % taps;
    const Index plane = sample * parts_ * taps + point, channels = data[1] / parts_;
    const float* const offsets = call.inputs[1].data() + 2 * plane * pixels;
    BilinearPoint points[kTile];
    for (Index i = tile.first; i < tile.end; ++i) {
      const auto place = [&](std::size_t axis, Index pixel, Index own, float offset) {
        return static_cast<float>(pixel * param_.stride[axis] - param_.pad[axis] +
                                  own * param_.dilate[axis]) +
               offset;
      };
      const float y = place(0, i / out[3], tap / kernel_[1], offsets[i]),
                  x = place(1, i % out[3], tap % kernel_[1], offsets[pixels + i]);
      if (weight == 3) {
        points[i - tile.first] = BilinearPoint::padded(y, x, data[2], data[3],
                                                       call.inputs[2].data()[plane * pixels + i]);
      } else if (y >= 0 && x >= 0 && y < static_cast<float>(data[2]) &&
                 x < static_cast<float>(data[3])) {
        points[i - tile.first] = BilinearPoint::clamped(y, x, data[2], data[3]);
      }
    }
    for (Index channel = point / taps * channels, end = channel + channels; channel < end;
         ++channel) {
      const float* const in =
          call.inputs[0].data() + (sample * data[1] + channel) * data[2] * data[3];
      float* const row = columns + (channel * taps + tap) * tile.size();
      for (Index i = 0; i < tile.size(); ++i) row[i] = points[i].of(in);
    }
  }

  Shape kernel_;
  Index filters_;
  Index parts_;
  ConvolutionParam param_;
};

Definition deformable(Attributes& attributes, bool modulated) {
  const Deformable own(attributes, modulated);
  return Definition{own.weight + (attributes.boolean("no_bias") == true ? 1 : 2), {}, own, own}
      .with_weights(own.weight);
}

// For each displacement, the mean product or absolute difference of two patches.
Definition correlation(Attributes& attributes) {
  const Index kernel = attributes.positive("kernel_size").value_or(1),
              reach = attributes.integer("max_displacement").value_or(1);
  const Index stride = attributes.positive("stride1").value_or(1),
              spacing = attributes.positive("stride2").value_or(1);
  const Index pad = attributes.integer("pad_size").value_or(0), side = reach / spacing * 2 + 1;
  const bool multiplies = attributes.boolean("is_multiply").value_or(true);
  if (kernel % 2 == 0 || reach < 0 || pad < 0)
    refuse("expected an odd kernel_size, and no negative size");
  const auto shapes = [=](Shapes& inputs) {
    require_image(inputs[0]);
    complete("data2", inputs[1], inputs[0]);
    Shape out{inputs[0][0], element_count({side, side})};
    for (const Index extent : trailing(inputs[0], 2)) {
      if (extent + 2 * pad < 2 * reach + kernel)
        refuse("the displacement and the kernel do not fit the image");
      out.push_back(ceil_div(extent + 2 * pad - 2 * reach - kernel + 1, stride));
    }
    return Shapes{out};
  };
  return {2, {}, shapes, [=](const Forward& call) {
            const RawAttributes zeros{{"mode", "constant"},
                                      {"pad_width", to_string({0, 0, 0, 0, pad, pad, pad, pad})}};
            const Array first = evaluate("Pad", zeros, {call.inputs[0]}),
                        second = evaluate("Pad", zeros, {call.inputs[1]});
            const Shape &data = first.shape(), &out = call.outputs[0].shape();
            const Index width = out[3], terms = kernel * kernel * data[1];
            for_each_item(call.outputs[0].size() / width, terms * width, [&](Index row) {
              const Index sample = row / out[2] / out[1], move = row / out[2] % out[1];
              const Index shift =
                  ((move / side - side / 2) * data[3] + move % side - side / 2) * spacing;
              const Index corner =
                  (sample * data[1] * data[2] + row % out[2] * stride + reach) * data[3] + reach;
              float* const sums = call.outputs[0].data() + row * width;
              std::fill_n(sums, width, 0.0F);
              simd::run([=, a = first.data() + corner, b = second.data() + corner + shift,
                         plane = data[2] * data[3], line = data[3]] {
                for (Index tap = 0; tap < kernel * kernel; ++tap) {
                  for (Index at = tap / kernel * line + tap % kernel,
                             left = terms / kernel / kernel;
                       left-- > 0; at += plane) {
                    for (Index x = 0; x < width; ++x) {
                      const float p = a[at + x * stride], q = b[at + x * stride];
                      sums[x] += multiplies ? p * q : std::fabs(p - q);
                    }
                  }
                }
                for (Index x = 0; x < width; ++x) sums[x] /= static_cast<float>(terms);
              });
            });
          }};
}

}  // namespace

void add_warping(Catalogue& catalogue) {
  define(catalogue, "GridGenerator", grid_generator);
  define(catalogue, "BilinearSampler", bilinear_sampler);
  define(catalogue, "SpatialTransformer", spatial_transformer);
  define(catalogue, "_contrib_DeformableConvolution",
         [](Attributes& given) { return deformable(given, false); });
  define(catalogue, "_contrib_ModulatedDeformableConvolution",
         [](Attributes& given) { return deformable(given, true); });
  define(catalogue, "Correlation", correlation);
}

}  // namespace mxnet::core
