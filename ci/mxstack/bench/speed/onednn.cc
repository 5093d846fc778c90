// Usage: speed convolution|matmul
#include <oneapi/dnnl/dnnl.hpp>

#include <string_view>

#include "timing.h"

namespace {

using dnnl::memory;

dnnl::primitive_desc describe(const dnnl::engine& cpu, std::string_view work) {
  const auto f32 = memory::data_type::f32;
  if (work == "matmul") {
    const memory::desc square({512, 512}, f32, memory::format_tag::ab);
    return dnnl::matmul::primitive_desc(cpu, square, square, square);
  }
  const memory::desc image({2, 64, 56, 56}, f32, memory::format_tag::any);
  const memory::desc filters({64, 64, 3, 3}, f32, memory::format_tag::any);
  return dnnl::convolution_forward::primitive_desc(cpu, dnnl::prop_kind::forward_inference,
                                                   dnnl::algorithm::convolution_direct, image,
                                                   filters, image, {1, 1}, {1, 1}, {1, 1});
}

}  // namespace

int main(int argc, char** argv) try {
  const dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
  dnnl::stream stream(cpu);
  const dnnl::primitive_desc desc = describe(cpu, argc == 2 ? argv[1] : "");
  std::unordered_map<int, memory> arguments;
  for (const int id : {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST}) {
    const memory::desc layout = desc.query_md(dnnl::query::exec_arg_md, id);
    arguments[id] = memory(layout, cpu);
    std::fill_n(static_cast<float*>(arguments[id].get_data_handle()),
                layout.get_size() / sizeof(float), 1.0F);
  }
  const dnnl::primitive primitive(desc);
  print_fastest([&] {
    primitive.execute(stream, arguments);
    stream.wait();
  });
  return *static_cast<float*>(arguments[DNNL_ARG_DST].get_data_handle()) > 1 ? 0 : 1;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
