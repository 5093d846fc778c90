// Applies ReLU to four numbers, in place.
#include <oneapi/dnnl/dnnl.hpp>

#include <cstdio>

int main() try {
  float values[] = {-2, -1, 1, 2};
  const dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
  const dnnl::memory::desc layout({4}, dnnl::memory::data_type::f32, dnnl::memory::format_tag::a);
  const dnnl::memory data(layout, cpu, values);
  const dnnl::eltwise_forward relu({cpu, dnnl::prop_kind::forward_inference,
                                    dnnl::algorithm::eltwise_relu, layout, layout, 0.F});
  dnnl::stream stream(cpu);
  relu.execute(stream, {{DNNL_ARG_SRC, data}, {DNNL_ARG_DST, data}});
  stream.wait();
  std::printf("relu: %g %g %g %g\n", values[0], values[1], values[2], values[3]);
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
