#include "mxnet_core/pooling.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "base/buffers.h"
#include "base/checks.h"
#include "base/parallel.h"
#include "base/simd.h"
#include "base/strided.h"
#include "kernels/sliding.h"

namespace mxnet::core {
namespace {

constexpr const char* kOp = "Pooling";

// A window's extent along one axis: with the padding that it covers, and inside the data.
struct Span {
  Index padded;
  Index first;
  Index last;
};

// The default is an axis that changes nothing, which lets 1 and 2 dimensions run as 3.
struct Axis {
  Index in = 1;
  Index out = 1;
  Index kernel = 1;
  Index stride = 1;
  Index pad = 0;

  Span span(Index position) const {
    const Index start = position * stride - pad;
    const Index end = std::min(start + kernel, in + pad);
    return {end - start, std::max<Index>(start, 0), std::min(end, in)};
  }
};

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
  Span z;
  Span y;
  Span x;

  float divisor(const PoolingParam& param) const {
    // A window may lie wholly outside the data, and its average is then 0.
    const bool empty = z.last <= z.first || y.last <= y.first || x.last <= x.first;
    if (param.type != PoolingParam::kAverage || empty) return 1;
    if (param.count_include_pad) return static_cast<float>(z.padded * y.padded * x.padded);
    return static_cast<float>((z.last - z.first) * (y.last - y.first) * (x.last - x.first));
  }

  // Calls `visit(offset of the first lane)` for each element.
  template <typename Visit>
  void for_each(const Geometry& g, const Visit& visit) const {
    for (Index k = z.first; k < z.last; ++k) {
      for (Index j = y.first; j < y.last; ++j) {
        for (Index i = x.first; i < x.last; ++i) visit(((k * g.y.in + j) * g.x.in + i) * g.lanes);
      }
    }
  }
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
  std::array<Axis, 3> axes;
  Axis* used = axes.data() + 3 - rank;
  for (std::size_t i = 0; i < rank; ++i) used[i].in = used[i].kernel = data[first + i];
  if (!param.global) {
    check_kernel(kOp, param.kernel, data);
    const Shape stride = per_axis(kOp, "stride", param.stride, rank, 1);
    // Stock MXNet takes `same` only with pad=(0, 0, 0), although it pools one axis.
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

// One row of windows, `kWidth` lanes at a time.
template <std::size_t kWidth, typename Combine>
void pool_row(const PoolingParam& param, const Geometry& g, const float* image, Index row,
              float start, Combine combine, float* out) {
  Window window{g.z.span(row / g.y.out), g.y.span(row % g.y.out), {}};
  for (Index position = 0; position < g.x.out; ++position) {
    window.x = g.x.span(position);
    const float divisor = window.divisor(param);
    for (Index lane = 0; lane < g.lanes; lane += Index{kWidth}, out += kWidth) {
      simd::Pack<kWidth> result = simd::Pack<kWidth>::of(start);
      window.for_each(
          g, [&](Index offset) { result = combine(result, result.load(image + offset + lane)); });
      (divisor == 1 ? result : result / result.of(divisor)).store(out);
    }
  }
}

// A few images at a time are turned, so that each is a lane.
template <typename Combine>
void pool_as_lanes(const PoolingParam& param, Geometry g, const float* data, float start,
                   Combine combine, float* out) {
  const Index size = g.image_size(), results = g.rows() * g.x.out;
  g.lanes = g.images / threading::max_threads() >= 16 ? 16 : 8;
  for_each_block(g.images, g.lanes * items_per_task(g.image_size()), [&](Index first, Index count) {
    const Buffer turned = borrow(g.image_size()), pooled = borrow(results * g.lanes);
    for (Index i = first; i < first + count; i += g.lanes) {
      const Index some = std::min(g.lanes, first + count - i);
      if (some < g.lanes) std::fill_n(turned.get(), g.image_size(), 0.0F);
      tiles::best().transpose(some, size, data + i * size, size, turned.get(), g.lanes);
      simd::run([&] {
        for (Index row = 0; row < g.rows(); ++row) {
          pool_row<simd::kPackWidth>(param, g, turned.get(), row, start, combine,
                                     pooled.get() + row * g.x.out * g.lanes);
        }
      });
      tiles::best().transpose(results, some, pooled.get(), g.lanes, out + i * results, results);
    }
  });
}

// Row-major images whose rows are long enough for vectors, and one at least for each thread.
bool is_wide(const Geometry& g) {
  return g.lanes == 1 && g.z.in * g.z.out == 1 && g.z.pad == 0 && g.x.stride <= 2 &&
         g.x.out >= 12 && g.x.in >= 12 && g.x.kernel <= 16 && simd::kPackWidth > 1 &&
         g.images >= threading::max_threads();
}

// Calls `body` with the start of each pack of a row. The last may overlap the one before.
template <typename Body>
void for_each_pack(Index count, const Body& body) {
  for (Index at = 0; at + simd::kPackWidth < count; at += simd::kPackWidth) body(at);
  body(count - simd::kPackWidth);
}

// Down the columns first. Those results lie end to end with their padding, for one loop across.
template <Index kStride, typename Combine>
void pool_wide(const PoolingParam& param, const Geometry& g, const float* data, float start,
               Combine combine, float* out) {
  using Pack = simd::Pack<simd::kPackWidth>;
  using One = simd::Pack<1>;
  const Index reach = std::max(g.x.in + g.x.pad, (g.x.out - 1) * kStride + g.x.kernel);
  const Index pitch = (reach + kStride - 1) / kStride, windows = g.y.out * pitch;
  std::vector<float> divisors;
  for (Index i = 0; param.type == PoolingParam::kAverage && i < g.y.out * g.x.out; ++i) {
    divisors.push_back(
        Window{g.z.span(0), g.y.span(i / g.x.out), g.x.span(i % g.x.out)}.divisor(param));
  }
  const Index share = (g.images - 1) / threading::max_threads() + 1;
  const Index block = std::max(items_per_task(g.image_size()), share);
  for_each_block(g.images, block, [&](Index first, Index count) {
    const Index size = windows * kStride + g.x.kernel;
    const Buffer scratch = borrow(size + windows);
    float *const columns = scratch.get(), *const results = columns + size;
    std::fill_n(columns, size, start);
    simd::run([=, &divisors, x = g.x, y = g.y] {
      for (Index i = first; i < first + count; ++i) {
        const float* image = data + i * y.in * x.in;
        for (Index row = 0; row < y.out; ++row) {
          const Span rows = y.span(row);
          for_each_pack(x.in, [&](Index at) {
            Pack result = Pack::of(start);
            for (Index j = rows.first; j < rows.last; ++j)
              result = combine(result, Pack::load(image + j * x.in + at));
            result.store(columns + row * pitch * kStride + x.pad + at);
          });
        }
        EACH_APART for (Index j = 0; j < windows; ++j) results[j] = columns[j * kStride];
        for (Index k = 1; k < x.kernel; ++k) {
          EACH_APART for (Index j = 0; j < windows; ++j) {
            results[j] = combine(One{results[j]}, One{columns[j * kStride + k]}).lanes;
          }
        }
        for (Index row = 0; row < y.out; ++row) {
          for_each_pack(x.out, [&](Index at) {
            const Pack result = Pack::load(results + row * pitch + at);
            (divisors.empty() ? result : result / Pack::load(divisors.data() + row * x.out + at))
                .store(out + (i * y.out + row) * x.out + at);
          });
        }
      }
    });
  });
}

template <typename Combine>
void pool(const PoolingParam& param, const Geometry& g, const float* data, float start,
          Combine combine, float* out) {
  if (g.lanes == 1 && simd::kPackWidth > 1 && g.images > 2 && g.image_size() > 0)
    return pool_as_lanes(param, g, data, start, combine, out);
  const Index width = g.x.out * g.lanes;
  const Index cost = width * g.z.kernel * g.y.kernel * g.x.kernel;
  for_each_block(g.images * g.rows(), items_per_task(cost), [&](Index first, Index count) {
    simd::run([&] {
      for (Index i = first; i < first + count; ++i) {
        const float* image = data + i / g.rows() * g.image_size();
        if (g.lanes % simd::kPackWidth == 0) {
          pool_row<simd::kPackWidth>(param, g, image, i % g.rows(), start, combine,
                                     out + i * width);
        } else {
          pool_row<1>(param, g, image, i % g.rows(), start, combine, out + i * width);
        }
      }
    });
  });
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
  const float share = dy / window.divisor(param);
  window.for_each(g, [&](Index i) {
    dx[i] += p == 1 ? share : p == 2 ? share * x[i] / y : share * x[i] * x[i] / (y * y);
  });
}

// The same for many lanes, unless it has powers. A maximum's gradient is used up where it is found.
void spread_lanes(const PoolingParam& param, const Geometry& g, const Window& window,
                  const float* dy, const float* y, const float* x, float* dx) {
  constexpr Index kLanes = 256;
  const float divisor = window.divisor(param);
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
  const auto run = [&](float start, auto combine) {
    pool(param, g, data.data(), start, combine, out.data());
  };
  const auto run_without_powers = [&](float start, auto combine) {
    if (!is_wide(g)) return run(start, combine);
    g.x.stride == 1 ? pool_wide<1>(param, g, data.data(), start, combine, out.data())
                    : pool_wide<2>(param, g, data.data(), start, combine, out.data());
  };
  if (param.type == PoolingParam::kMax) {
    run_without_powers(std::numeric_limits<float>::lowest(),
                       [](const auto& top, const auto& x) { return top.at_least(x); });
  } else if (power_of(param) == 1) {
    run_without_powers(0, [](const auto& sum, const auto& x) { return sum + x; });
  } else {
    const bool cube = param.p == 3;
    run(0, [=](const auto& sum, const auto& x) { return sum + (cube ? x * x * x : x * x); });
    unary_forward(cube ? Unary::kCbrt : Unary::kSqrt, out, out);
  }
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
      Window window{g.z.span(row % g.rows() / g.y.out), g.y.span(row % g.y.out), {}};
      for (Index position = 0; position < g.x.out; ++position) {
        window.x = g.x.span(position);
        const Index from = (row * g.x.out + position) * g.lanes;
        const Index to = row / g.rows() * g.image_size();
        const float *dy = grad_out.data() + from, *y = out.data() + from, *x = data.data() + to;
        float* const dx = grad_data.data() + to;
        if (g.lanes >= simd::kPackWidth && power_of(param) == 1) {
          simd::run([&] { spread_lanes(param, g, window, dy, y, x, dx); });
          continue;
        }
        for (Index j = 0; j < g.lanes; ++j) spread(param, g, window, dy[j], y[j], x + j, dx + j);
      }
    }
  });
}

}  // namespace mxnet::core
