#include "mxnet_core/pooling.h"

#include <algorithm>
#include <array>

#include "base/buffers.h"
#include "base/checks.h"
#include "base/parallel.h"
#include "kernels/common/sliding.h"
#include "kernels/common/strided.h"
#include "kernels/pool/channels_last.h"
#include "mxnet_core/unary.h"
#include "simd/loops.h"

namespace mxnet::core {
namespace {

constexpr const char* kOp = "Pooling";

using kernels::PoolingShape;
using kernels::Range;
using Axis = micro::WindowAxis;

// A trivial axis, which lets 1-D and 2-D pooling run as 3-D.
constexpr Axis kNoAxis = {1, 1, 1, 1, 0};

// The data as (images, z, y, x, lanes). The lanes are the channels if they come last, or else 1.
struct Geometry {
  Index images;
  Axis z;
  Axis y;
  Axis x;
  Index lanes;
  Shape out;

  Index image_size() const { return z.in * y.in * x.in * lanes; }
  Index rows() const { return z.out * y.out; }
};

struct Window {
  Window(const PoolingParam& param, const Geometry& g, Index row)
      : z(kernels::inside(g.z, row / g.y.out)),
        y(kernels::inside(g.y, row % g.y.out)),
        row_divisor(static_cast<float>(kernels::divisor(param, g.z, row / g.y.out) *
                                       kernels::divisor(param, g.y, row % g.y.out))) {}

  void move_to(const PoolingParam& param, const Geometry& g, Index column) {
    x = kernels::inside(g.x, column);
    divisor = row_divisor * static_cast<float>(kernels::divisor(param, g.x, column));
  }

  // Calls `visit(offset of the first lane)` for each element.
  template <typename Visit>
  void for_each(const Geometry& g, const Visit& visit) const {
    for (Index k = z.first; k < z.end; ++k) {
      for (Index j = y.first; j < y.end; ++j) {
        for (Index i = x.first; i < x.end; ++i) visit(((k * g.y.in + j) * g.x.in + i) * g.lanes);
      }
    }
  }

  Range z;
  Range y;
  float row_divisor;
  Range x = {};
  float divisor = 1;
};

Index window_count(const PoolingParam& param, const Axis& axis) {
  if (param.convention == PoolingParam::kSame) return (axis.in + axis.stride - 1) / axis.stride;
  const Index room = axis.in + 2 * axis.pad - axis.kernel;
  if (room < 0)
    refuse(kOp, "kernel " + to_string(param.kernel) + " is larger than the padded data");
  return 1 + (room + (param.convention == PoolingParam::kFull ? axis.stride - 1 : 0)) / axis.stride;
}

Geometry describe(const PoolingParam& param, const Shape& data) {
  if (data.size() < 3 || data.size() > 5) {
    refuse(kOp, "data has shape " + to_string(data) + ", expected 3 to 5 axes");
  }
  if (param.type == PoolingParam::kLp && (param.p < 1 || param.p > 3)) {
    refuse(kOp, "p_value is " + std::to_string(param.p) + ", expected 1, 2 or 3");
  }
  const std::size_t rank = data.size() - 2;
  const std::size_t first = param.channels_last ? 1 : 2;
  std::array axes = {kNoAxis, kNoAxis, kNoAxis};
  Axis* used = axes.data() + 3 - rank;
  for (std::size_t i = 0; i < rank; ++i) used[i].in = used[i].kernel = data[first + i];
  if (!param.global) {
    check_kernel(kOp, param.kernel, data);
    const Shape stride = per_axis(kOp, "stride", param.stride, rank, 1);
    // MXNet accepts `same` only with pad=(0, 0, 0), although it pools one axis.
    const bool same = param.convention == PoolingParam::kSame;
    if (same && (rank != 1 || param.pad != Shape(param.pad.size(), 0))) {
      refuse(kOp, "pooling_convention=same needs one spatial axis and no pad");
    }
    const Shape pad = per_axis(kOp, "pad", same ? Shape() : param.pad, rank, 0);
    for (std::size_t i = 0; i < rank; ++i) {
      used[i] = {used[i].in, 0, param.kernel[i], stride[i], pad[i]};
      used[i].out = window_count(param, used[i]);
    }
  }
  Shape out = data;
  for (std::size_t i = 0; i < rank; ++i) out[first + i] = used[i].out;
  const Index lanes = param.channels_last ? data.back() : 1;
  return {extent_of(data, 0, first), axes[0], axes[1], axes[2], lanes, out};
}

Index data_size(const PoolingShape& shape) { return shape.down.in * shape.across.in; }
Index out_size(const PoolingShape& shape) { return shape.down.out * shape.across.out; }

void pool_floats(const PoolingParam& param, const PoolingShape& shape, Range rows,
                 const float* data, float* out) {
  kernels::pool_rows(param, shape, rows, 0, {data, shape.across.in * shape.channels, {}},
                     {out, shape.across.out * shape.channels, {}});
}

// Transposes a few NCHW planes at a time, and pools them as the channels of an NHWC image.
void pool_as_channels(const PoolingParam& param, PoolingShape shape, Index images,
                      const float* data, float* out) {
  const Index size = data_size(shape), results = out_size(shape);
  const Index group = shape.channels = images / threading::max_threads() >= 16 ? 16 : 8;
  for_each_block(images, group * items_per_task(size * group), [&](Index first, Index count) {
    const Buffer interleaved = borrow(size * group), pooled = borrow(results * group);
    for (Index i = first; i < first + count; i += group) {
      const Index some = std::min(group, first + count - i);
      if (some < group) std::fill_n(interleaved.get(), size * group, 0.0F);
      micro::kernels().transpose(some, size, data + i * size, size, interleaved.get(), group);
      pool_floats(param, shape, {0, shape.down.out}, interleaved.get(), pooled.get());
      micro::kernels().transpose(results, some, pooled.get(), group, out + i * results, results);
    }
  });
}

// Whether NCHW rows are long enough to vectorize, with at least one plane per thread.
bool is_wide(const Axis& across, Index images) {
  return across.stride <= 2 && across.out >= 12 && across.in >= 12 && across.kernel <= 16 &&
         images >= threading::max_threads();
}

void pool_planes(const PoolingParam& param, const PoolingShape& shape, Index images,
                 const float* data, float* out) {
  const Axis &y = shape.down, &x = shape.across;
  const bool sums = param.type != PoolingParam::kMax;
  const Index reach = std::max(x.in + x.pad, (x.out - 1) * x.stride + x.kernel);
  const Index pitch = ceil_div(reach, x.stride), windows = y.out * pitch;
  std::vector<float> factors;
  for (Index i = 0; sums && i < out_size(shape); ++i) {
    factors.push_back(1 / static_cast<float>(kernels::divisor(param, y, i / x.out) *
                                             kernels::divisor(param, x, i % x.out)));
  }
  const Index share = ceil_div(images, threading::max_threads());
  const Index block = std::max(items_per_task(data_size(shape)), share);
  for_each_block(images, block, [&](Index first, Index count) {
    const Index size = windows * x.stride + x.kernel;
    const Buffer scratch = borrow(size + windows);
    std::fill_n(scratch.get(), size, sums ? 0 : micro::kLowest);
    for (Index i = first; i < first + count; ++i) {
      micro::kernels().pool_plane({data + i * data_size(shape), y, x,
                                   sums ? factors.data() : nullptr, scratch.get(),
                                   scratch.get() + size, pitch, out + i * out_size(shape)});
    }
  });
}

void pool_images(const PoolingParam& param, const PoolingShape& shape, Index images,
                 const float* data, float* out) {
  if (shape.channels == 1 && is_wide(shape.across, images))
    return pool_planes(param, shape, images, data, out);
  if (shape.channels == 1 && images > 2 && data_size(shape) > 0)
    return pool_as_channels(param, shape, images, data, out);
  const Index width = shape.across.out * shape.channels;
  const Index taps =
      std::min(shape.down.kernel, shape.down.in) * std::min(shape.across.kernel, shape.across.in);
  for_each_block(images * shape.down.out, items_per_task(width * taps),
                 [&](Index first, Index count) {
                   pool_floats(param, shape, {first, first + count}, data, out + first * width);
                 });
}

// Maxima, sums and their divisors are separable, so a third axis is a second pass.
void pool(const PoolingParam& param, const Geometry& g, const float* data, float* out) {
  const PoolingShape planes{g.y, g.x, g.lanes};
  if (g.z.kernel == 1 && g.z.pad == 0 && g.z.stride == 1)
    return pool_images(param, planes, g.images * g.z.in, data, out);
  const Index size = out_size(planes) * g.lanes;
  const Buffer pooled = borrow(element_count({g.images, g.z.in, size}));
  pool_images(param, planes, g.images * g.z.in, data, pooled.get());
  pool_images(param, {g.z, kNoAxis, size}, g.images, pooled.get(), out);
}

Index power_of(const PoolingParam& param) { return param.type == PoolingParam::kLp ? param.p : 1; }

void spread(const PoolingParam& param, const Geometry& g, const Window& window, float dy, float y,
            const float* x, float* dx) {
  if (param.type == PoolingParam::kMax) {
    bool found = false;
    return window.for_each(g, [&](Index i) {
      if (!found && x[i] == y) dx[i] += dy;
      found = found || x[i] == y;
    });
  }
  const Index p = power_of(param);
  const float share = dy / window.divisor;
  window.for_each(g, [&](Index i) {
    dx[i] += p == 1 ? share : p == 2 ? share * x[i] / y : share * x[i] * x[i] / (y * y);
  });
}

// As `spread`, vectorized over channels, for all but L2 and L3 pooling. Only the first maximum gets
// the gradient.
void spread_lanes(const PoolingParam& param, const Geometry& g, const Window& window,
                  const float* dy, const float* y, const float* x, float* dx) {
  constexpr Index kLanes = 256;
  const float divisor = window.divisor;
  for (Index first = 0; first < g.lanes; first += kLanes) {
    const Index count = std::min(kLanes, g.lanes - first);
    float left[kLanes];
    for (Index j = 0; j < count; ++j) left[j] = dy[first + j] / divisor;
    window.for_each(g, [&](Index i) {
      float* const to = dx + i + first;
      if (param.type != PoolingParam::kMax) {
        for (Index j = 0; j < count; ++j) to[j] += left[j];
        return;
      }
      for (Index j = 0; j < count; ++j) {
        const bool found = x[i + first + j] == y[first + j];
        const float share = left[j];
        to[j] += found ? share : 0.0F;
        left[j] = found ? 0.0F : share;
      }
    });
  }
}

}  // namespace

Shape pooling_shape(const PoolingParam& param, const Shape& data) {
  return describe(param, data).out;
}

void pooling_forward(const PoolingParam& param, const Input& data, const Output& out) {
  const Geometry g = describe(param, data.shape());
  check_shape(kOp, "out", out.shape(), g.out);
  check_disjoint(kOp, {{"out", out}}, {{"data", data}});
  if (out.size() == 0) return;
  const Index power = power_of(param);
  if (power == 1) return pool(param, g, data.data(), out.data());
  const Buffer powers = borrow(data.size());
  for_each_block(data.size(), kBlock, [&](Index first, Index count) {
    simd::fill(count, powers.get() + first, [power, x = data.data() + first](Index i) {
      return power == 3 ? x[i] * x[i] * x[i] : x[i] * x[i];
    });
  });
  pool(param, g, powers.get(), out.data());
  unary_forward(power == 3 ? Unary::kCbrt : Unary::kSqrt, out, out);
}

void pooling_backward(const PoolingParam& param, const Input& grad_out, const Input& data,
                      const Input& out, const Output& grad_data) {
  const Geometry g = describe(param, data.shape());
  check_shape(kOp, "grad_out", grad_out.shape(), g.out);
  check_shape(kOp, "out", out.shape(), g.out);
  check_shape(kOp, "grad_data", grad_data.shape(), data.shape());
  check_disjoint(kOp, {{"grad_data", grad_data}},
                 {{"grad_out", grad_out}, {"data", data}, {"out", out}});
  if (data.size() == 0) return;
  // Windows overlap, so a task takes whole images.
  for_each_block(g.images, items_per_task(g.image_size()), [&](Index first, Index count) {
    std::fill_n(grad_data.data() + first * g.image_size(), count * g.image_size(), 0.0F);
    for (Index row = first * g.rows(); row < (first + count) * g.rows(); ++row) {
      Window window(param, g, row % g.rows());
      for (Index position = 0; position < g.x.out; ++position) {
        window.move_to(param, g, position);
        const Index from = (row * g.x.out + position) * g.lanes;
        const Index to = row / g.rows() * g.image_size();
        const float *dy = grad_out.data() + from, *y = out.data() + from, *x = data.data() + to;
        float* const dx = grad_data.data() + to;
        if (g.lanes >= 8 && power_of(param) == 1) {
          simd::run([&] { spread_lanes(param, g, window, dy, y, x, dx); });
          continue;
        }
        for (Index j = 0; j < g.lanes; ++j) spread(param, g, window, dy[j], y[j], x + j, dx + j);
      }
    }
  });
}

}  // namespace mxnet::core
