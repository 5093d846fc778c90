// The weight gradient of 1x1 convolutions with a stride, on nhwc data. Prints how many are wrong.
#include <cmath>
#include <cstdio>
#include <dnnl.hpp>
#include <vector>

namespace {

using Dim = dnnl::memory::dim;
using Tag = dnnl::memory::format_tag;

std::vector<float> ramp(Dim count, Dim period) {
  std::vector<float> values(static_cast<std::size_t>(count));
  for (Dim i = 0; i < count; ++i) values.data()[i] = static_cast<float>(i % period - 2);
  return values;
}

bool is_right(Dim batch, Dim channels, Dim side, Dim filters) {
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  dnnl::stream stream(engine);
  const Dim half = side / 2;
  const auto f32 = dnnl::memory::data_type::f32;
  const dnnl::memory::desc data({batch, channels, side, side}, f32, Tag::nhwc);
  const dnnl::memory::desc out({batch, filters, half, half}, f32, Tag::nhwc);
  const dnnl::memory::desc any({filters, channels, 1, 1}, f32, Tag::any);
  const auto direct = dnnl::algorithm::convolution_direct;
  const dnnl::convolution_forward::primitive_desc hint(
      engine, dnnl::prop_kind::forward_training, direct, data, any, out, {2, 2}, {0, 0}, {0, 0});
  const dnnl::convolution_backward_weights::primitive_desc plan(engine, direct, data, any, out,
                                                                {2, 2}, {0, 0}, {0, 0}, hint);
  std::vector<float> x = ramp(batch * side * side * channels, 7);
  std::vector<float> dy = ramp(batch * half * half * filters, 5), dw = ramp(filters * channels, 1);
  dnnl::memory packed(plan.diff_weights_desc(), engine);
  dnnl::memory plain({{filters, channels, 1, 1}, f32, Tag::oihw}, engine, dw.data());
  dnnl::convolution_backward_weights(plan).execute(stream,
                                                   {{DNNL_ARG_SRC, {data, engine, x.data()}},
                                                    {DNNL_ARG_DIFF_DST, {out, engine, dy.data()}},
                                                    {DNNL_ARG_DIFF_WEIGHTS, packed}});
  dnnl::reorder(packed, plain).execute(stream, packed, plain);
  stream.wait();
  for (Dim weight = 0; weight < filters * channels; ++weight) {
    float sum = 0;
    for (Dim pixel = 0; pixel < batch * half * half; ++pixel) {
      const Dim read = pixel / half * 2 * side + pixel % half * 2;
      sum += x.data()[read * channels + weight % channels] *
             dy.data()[pixel * filters + weight / channels];
    }
    if (sum != dw.data()[weight]) return false;
  }
  return true;
}

}  // namespace

int main() try {
  int wrong = 0;
  for (const Dim channels : {4, 8, 20}) {
    for (const Dim side : {8, 32}) wrong += is_right(32, channels, side, 8) ? 0 : 1;
  }
  std::printf("%d wrong\n", wrong);
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
