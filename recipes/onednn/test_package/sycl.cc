// A ReLU on the processor's SYCL device, in the memory and the queue of the program.
#include <algorithm>
#include <exception>
#include <iostream>
#include <oneapi/dnnl/dnnl_sycl.hpp>

int main() try {
  constexpr int kSize = 1024;
  sycl::queue queue(sycl::cpu_selector_v, sycl::property::queue::in_order());
  std::cout << "device: " << queue.get_device().get_info<sycl::info::device::name>() << '\n';
  const auto input = [](int i) { return static_cast<float>(i % 2 ? -i : i); };
  float* const data = sycl::malloc_shared<float>(kSize, queue);
#ifdef SYCL_LANGUAGE_VERSION
  queue.parallel_for(kSize, [=](sycl::id<1> i) { data[i] = input(static_cast<int>(i)); });
  std::cout << "own kernel: ran\n";
#else
  for (int i = 0; i < kSize; ++i) data[i] = input(i);
#endif

  const auto engine = dnnl::sycl_interop::make_engine(queue.get_device(), queue.get_context());
  auto stream = dnnl::sycl_interop::make_stream(engine, queue);
  const dnnl::memory::desc layout({kSize}, dnnl::memory::data_type::f32,
                                  dnnl::memory::format_tag::a);
  const auto memory =
      dnnl::sycl_interop::make_memory(layout, engine, dnnl::sycl_interop::memory_kind::usm, data);
  const dnnl::eltwise_forward relu({engine, dnnl::prop_kind::forward_inference,
                                    dnnl::algorithm::eltwise_relu, layout, layout, 0.0F});
  relu.execute(stream, {{DNNL_ARG_SRC, memory}, {DNNL_ARG_DST, memory}});
  queue.wait_and_throw();

  bool right = true;
  for (int i = 0; i < kSize; ++i) right = right && data[i] == std::max(input(i), 0.0F);
  sycl::free(data, queue);
  std::cout << "onednn sycl test " << (right ? "passed" : "failed") << '\n';
  return right ? 0 : 1;
} catch (const std::exception& error) {
  std::cout << error.what() << '\n';
  return 1;
}
