#include "kernels/conv/im2col.h"

#include <algorithm>
#include <vector>

#include "base/parallel.h"
#include "kernels/common/weighted.h"
#include "kernels/gemm/gemm.h"

namespace mxnet::core::kernels::im2col {
namespace {

using blas::plain;
using blas::transposed;
using blas::Write;
using layers::Convolution;

// The default is a trivial axis, which lets 1-D and 2-D layers run as 3-D.
struct Axis {
  Index in = 1;
  Index out = 1;
  Index kernel = 1;
  Index stride = 1;
  Index dilate = 1;
  Index pad = 0;

  Index source(Index position, Index tap) const { return position * stride + tap * dilate - pad; }
  bool holds(Index index) const { return index >= 0 && index < in; }
};

Axis axis_from_end(const Convolution& layer, std::size_t back) {
  const ConvolutionParam& param = layer.param;
  if (back >= param.stride.size()) return {};
  const std::size_t i = param.stride.size() - 1 - back;
  return {layer.data[i + 2], layer.out[i + 2], layer.weight[i + 2],
          param.stride[i],   param.dilate[i],  param.pad[i]};
}

// The windows of one group of one sample, as a matrix (channels * taps, positions).
class Windows {
 public:
  explicit Windows(const Convolution& layer)
      : z_(axis_from_end(layer, 2)),
        y_(axis_from_end(layer, 1)),
        x_(axis_from_end(layer, 0)),
        channels_(layer.weight[1]),
        matrix_(static_cast<std::size_t>(element_count({rows(), positions()}))) {}

  Index rows() const { return channels_ * taps(); }
  Index positions() const { return z_.out * y_.out * x_.out; }
  Index image_size() const { return channels_ * z_.in * y_.in * x_.in; }
  float* matrix() { return matrix_.data(); }

  void unfold(const float* image) {
    visit([&](float& cell, Index source) { cell = source < 0 ? 0.0F : image[source]; });
  }

  void fold(float* image) {
    std::fill_n(image, image_size(), 0.0F);
    visit([&](float& cell, Index source) {
      if (source >= 0) image[source] += cell;
    });
  }

 private:
  Index taps() const { return z_.kernel * y_.kernel * x_.kernel; }

  // Calls `action(cell, its index in the image, or -1 in the padding)`. A task takes whole
  // channels, so no two threads touch the same element of the image.
  template <typename Action>
  void visit(const Action& action) {
    for_each_block(channels_, items_per_task(taps() * positions()), [&](Index first, Index count) {
      for (Index row = first * taps(); row < (first + count) * taps(); ++row) {
        visit_row(row, action);
      }
    });
  }

  template <typename Action>
  void visit_row(Index row, const Action& action) {
    const Index channel = row / taps();
    const Index tap = row % taps();
    float* cell = matrix() + row * positions();
    for (Index out_z = 0; out_z < z_.out; ++out_z) {
      const Index z = z_.source(out_z, tap / (y_.kernel * x_.kernel));
      for (Index out_y = 0; out_y < y_.out; ++out_y) {
        const Index y = y_.source(out_y, tap / x_.kernel % y_.kernel);
        const bool inside = z_.holds(z) && y_.holds(y);
        const Index line = inside ? ((channel * z_.in + z) * y_.in + y) * x_.in : 0;
        for (Index out_x = 0; out_x < x_.out; ++out_x) {
          const Index x = x_.source(out_x, tap % x_.kernel);
          action(*cell++, inside && x_.holds(x) ? line + x : -1);
        }
      }
    }
  }

  Axis z_;
  Axis y_;
  Axis x_;
  Index channels_;
  std::vector<float> matrix_;
};

}  // namespace

void forward(const Convolution& layer, const float* data, const float* weight, const float* bias,
             float* out) {
  Windows windows(layer);
  const Index groups = layer.param.groups;
  const Index filters = layer.weight[0] / groups;
  fill_with_bias({layer.out[0], layer.out[1], windows.positions()}, bias, out);
  for (Index image = 0; image < layer.data[0] * groups; ++image) {
    windows.unfold(data + image * windows.image_size());
    kernels::library_gemm(filters, windows.positions(), windows.rows(),
                          plain(weight + image % groups * filters * windows.rows()),
                          plain(windows.matrix()), Write::kAdd,
                          out + image * filters * windows.positions());
  }
}

void backward(const Convolution& layer, const float* grad_out, const float* data,
              const float* weight, float* grad_data, float* grad_weight) {
  Windows windows(layer);
  const Index groups = layer.param.groups;
  const Index filters = layer.weight[0] / groups;
  for (Index image = 0; image < layer.data[0] * groups; ++image) {
    const float* grad = grad_out + image * filters * windows.positions();
    const Index group_offset = image % groups * filters * windows.rows();
    if (grad_data != nullptr) {
      kernels::library_gemm(windows.rows(), windows.positions(), filters,
                            transposed(weight + group_offset), plain(grad), Write::kReplace,
                            windows.matrix());
      windows.fold(grad_data + image * windows.image_size());
    }
    if (grad_weight != nullptr) {
      windows.unfold(data + image * windows.image_size());
      kernels::library_gemm(
          filters, windows.rows(), windows.positions(), plain(grad), transposed(windows.matrix()),
          image < groups ? Write::kReplace : Write::kAdd, grad_weight + group_offset);
    }
  }
}

}  // namespace mxnet::core::kernels::im2col
