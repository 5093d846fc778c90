#include <mxnet_core/pooling.h>

#include "kernels/tensors.h"

namespace {

using Param = core::PoolingParam;

// Of data (batch, channels, height, width). Every window lies within the padded image.
Reference pooled(const Param& param, const Tensor& data) {
  const Shape &in = data.shape, out = core::pooling_shape(param, in);
  Reference result;
  for (Index o = 0, end = core::element_count(out); o < end; ++o) {
    const Index top = o / out[3] % out[2] * param.stride[0] - param.pad[0];
    const Index left = o % out[3] * param.stride[1] - param.pad[1];
    double sum = 0, largest = -std::numeric_limits<double>::infinity(), count = 0;
    for (Index y = std::max<Index>(top, 0); y < std::min(top + param.kernel[0], in[2]); ++y) {
      for (Index x = std::max<Index>(left, 0); x < std::min(left + param.kernel[1], in[3]); ++x) {
        const double value = data[(o / (out[2] * out[3]) * in[2] + y) * in[3] + x];
        sum += value;
        largest = std::max(largest, value);
        ++count;
      }
    }
    if (param.count_include_pad) count = static_cast<double>(core::element_count(param.kernel));
    result.push_back(param.type == Param::kMax   ? largest
                     : param.type == Param::kSum ? sum
                                                 : sum / count);
  }
  return result;
}

template <typename T>
std::vector<T> nchw_to_nhwc(const std::vector<T>& values, const Shape& shape) {
  std::vector<T> reordered(values.size());
  const Index channels = shape[1], pixels = shape[2] * shape[3];
  for (Index i = 0; i < static_cast<Index>(values.size()); ++i) {
    const Index sample = i / pixels / channels, channel = i / pixels % channels;
    reordered.data()[(sample * pixels + i % pixels) * channels + channel] = values.data()[i];
  }
  return reordered;
}

}  // namespace

TEST_SUITE_BEGIN("kernels");

TEST_CASE("pooling in NCHW and NHWC") {
  Random random(6);
  for (int i = 0; i < 150; ++i) {
    Param param;
    param.type = static_cast<Param::Type>(random.between(Param::kMax, Param::kSum));
    param.count_include_pad = random.coin();
    Shape shape{random.between(1, 2), random.between(1, 37)};
    for (const Index most : {9, 40}) {
      const Index kernel = random.between(1, 5);
      param.kernel.push_back(kernel);
      param.stride.push_back(random.between(1, 3));
      param.pad.push_back(random.between(0, kernel / 2));
      shape.push_back(random.between(kernel, most));
    }
    INFO("case ", i, " on ", core::to_string(shape));
    const Tensor data = random.floats(shape);
    const Reference expected = pooled(param, data);
    Tensor out(core::pooling_shape(param, shape));
    core::pooling_forward(param, data.in(), out.out());
    CHECK(error_of(out.in(), expected) < 2e-6);

    param.channels_last = true;
    Tensor nhwc({shape[0], shape[2], shape[3], shape[1]});
    nhwc.values = nchw_to_nhwc(data.values, shape);
    Tensor nhwc_out(core::pooling_shape(param, nhwc.shape));
    core::pooling_forward(param, nhwc.in(), nhwc_out.out());
    CHECK(error_of(nhwc_out.in(), nchw_to_nhwc(expected, out.shape)) < 2e-6);
  }
}

TEST_CASE("each convention for pooling's output size") {
  Param param{Param::kMax, {3}, {2}, {}};
  Tensor data({1, 1, 6});
  data.values = {1, 2, 3, 4, 5, 6};
  for (const Param::Convention convention : {Param::kValid, Param::kFull, Param::kSame}) {
    param.convention = convention;
    Tensor out(core::pooling_shape(param, data.shape));
    core::pooling_forward(param, data.in(), out.out());
    const Reference expected = convention == Param::kValid ? Reference{3, 5} : Reference{3, 5, 6};
    CHECK(error_of(out.in(), expected) == 0);
  }
}

TEST_SUITE_END();
