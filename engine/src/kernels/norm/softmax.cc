#include "mxnet_core/softmax.h"

#include <algorithm>
#include <limits>

#include "base/checks.h"
#include "base/elements.h"
#include "base/parallel.h"
#include "kernels/common/microkernels.h"
#include "kernels/common/strided.h"
#include "kernels/norm/softmax.h"
#include "simd/loops.h"

namespace mxnet::core {
namespace {

constexpr const char* kOp = "softmax";

void backward_row(const float* dy, const float* y, Index length, float scale, bool log, float* dx) {
  simd::run([=] {
    if (!log) {
      const auto sum = static_cast<float>(simd::sum(length, [=](Index i) { return dy[i] * y[i]; }));
      for (Index i = 0; i < length; ++i) dx[i] = y[i] * (dy[i] - sum) * scale;
      return;
    }
    const auto sum = static_cast<float>(simd::sum(length, [=](Index i) { return dy[i]; }));
    constexpr Index kRun = 512;
    float shares[kRun];
    for (Index first = 0; first < length; first += kRun) {
      const Index count = std::min(kRun, length - first);
      micro::kernels().exponentials(y + first, count, shares);
      for (Index i = 0; i < count; ++i) dx[first + i] = (dy[first + i] - shares[i] * sum) * scale;
    }
  });
}

}  // namespace

std::vector<std::int32_t> softmax_lengths(const ArrayView& lengths) {
  using Limits = std::numeric_limits<std::int32_t>;
  const ElementsAs<Index> wide(lengths);
  std::vector<std::int32_t> narrow(static_cast<std::size_t>(lengths.size()));
  std::transform(wide.data(), wide.data() + lengths.size(), narrow.begin(), [](Index length) {
    return static_cast<std::int32_t>(std::clamp<Index>(length, Limits::min(), Limits::max()));
  });
  return narrow;
}

void check_lengths(const SoftmaxParam& param, const Shape& data, const Lengths& lengths) {
  const Shape expected = softmax_length_shape(param, data);
  if (!lengths) return;
  check_shape(kOp, "length", lengths->shape(), expected);
  const Index extent = data[axis_index(kOp, param.axis, data)];
  for (Index i = 0; i < lengths->size(); ++i) {
    const Index length = lengths->data()[i];
    if (length < 0 || length > extent) {
      refuse(kOp,
             "a length is " + std::to_string(length) + ", expected 0 to " + std::to_string(extent));
    }
  }
}

Shape softmax_length_shape(const SoftmaxParam& param, const Shape& data) {
  if (!(param.temperature > 0)) {
    refuse(kOp, "temperature is " + std::to_string(param.temperature) + ", expected above 0");
  }
  Shape shape = data;
  shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(axis_index(kOp, param.axis, data)));
  return shape.empty() ? Shape{1} : shape;
}

void softmax_forward(const SoftmaxParam& param, const Input& data, const Lengths& lengths,
                     const Output& out) {
  check_lengths(param, data.shape(), lengths);
  check_same_elements(kOp, {"out", out}, {{"data", data}});
  if (out.size() == 0) return;
  const AxisSplit view = split_at_axis(kOp, param.axis, data.shape());
  const auto scale = static_cast<float>(1 / param.temperature);
  for_each_block(view.lines(), items_per_task(4 * view.extent), [&](Index first, Index count) {
    Lines x(view), y(view);
    for (Index i = first; i < first + count; ++i) {
      const Index length = lengths ? lengths->data()[i] : view.extent;
      const float* in = x.read(data.data(), i);
      float* row = y.target(out.data(), i);
      micro::kernels().softmax({length, in, row, scale, param.log});
      std::fill(row + length, row + view.extent, 0.0F);
      y.store(out.data(), i);
    }
  });
}

void softmax_backward(const SoftmaxParam& param, const Input& grad_out, const Input& out,
                      const Lengths& lengths, const Output& grad_data) {
  check_lengths(param, out.shape(), lengths);
  check_same_elements(kOp, {"grad_data", grad_data}, {{"out", out}, {"grad_out", grad_out}});
  if (out.size() == 0) return;
  const AxisSplit view = split_at_axis(kOp, param.axis, out.shape());
  const auto scale = static_cast<float>(1 / param.temperature);
  for_each_block(view.lines(), items_per_task(4 * view.extent), [&](Index first, Index count) {
    Lines dy(view), y(view), dx(view);
    for (Index i = first; i < first + count; ++i) {
      const Index length = lengths ? lengths->data()[i] : view.extent;
      float* row = dx.target(grad_data.data(), i);
      backward_row(dy.read(grad_out.data(), i), y.read(out.data(), i), length, scale, param.log,
                   row);
      std::fill(row + length, row + view.extent, 0.0F);
      dx.store(grad_data.data(), i);
    }
  });
}

}  // namespace mxnet::core
