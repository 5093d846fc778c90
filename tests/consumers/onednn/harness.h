#ifndef CONSUMERS_ONEDNN_HARNESS_H
#define CONSUMERS_ONEDNN_HARNESS_H

#include <algorithm>
#include <cmath>
#include <dnnl.hpp>
#include <unordered_map>
#include <utility>
#include <vector>

#if DNNL_CPU_THREADING_RUNTIME == DNNL_RUNTIME_THREADPOOL
#include <dnnl_threadpool.hpp>
#include <functional>
#include <thread>

// Starts threads for every loop, and counts the loops.
struct Pool : dnnl::threadpool_interop::threadpool_iface {
  int get_num_threads() const override { return 2; }
  bool get_in_parallel() const override { return inside; }
  uint64_t get_flags() const override { return 0; }
  void parallel_for(int n, const std::function<void(int, int)>& body) override {
    ++loops;
    std::vector<std::thread> threads;
    for (int i = 0; i < n; ++i) {
      threads.emplace_back([&, i] {
        inside = true;
        body(i, n);
      });
    }
    for (std::thread& thread : threads) {
      thread.join();
    }
  }
#if DNNL_VERSION_MAJOR * 100 + DNNL_VERSION_MINOR >= 311
  void wait() override {}
#endif
  static inline thread_local bool inside = false;
  int loops = 0;
};
#endif

using Floats = std::vector<float>;

struct Harness {
  dnnl::engine engine{dnnl::engine::kind::cpu, 0};
#if DNNL_CPU_THREADING_RUNTIME == DNNL_RUNTIME_THREADPOOL
  Pool pool;
  dnnl::stream stream = dnnl::threadpool_interop::make_stream(engine, &pool);
#else
  dnnl::stream stream{engine};
#endif

  // Whether the primitive turns these arguments into the expected one.
  bool gives(const dnnl::primitive_desc_base& plan, std::vector<std::pair<int, Floats>> arguments,
             const Floats& expected, int output = DNNL_ARG_DST) {
    arguments.emplace_back(output, Floats(expected.size(), NAN));
    std::unordered_map<int, dnnl::memory> memories;
    for (auto& [id, values] : arguments) {
      memories[id] = {plan.query_md(dnnl::query::exec_arg_md, id), engine, values.data()};
    }
    dnnl::primitive(plan.get()).execute(stream, memories);
    stream.wait();
    return std::equal(expected.begin(), expected.end(), arguments.back().second.begin(),
                      [](float a, float b) { return std::abs(a - b) < 1e-4F; });
  }
};

// A dense float tensor in row-major order.
inline dnnl::memory::desc dense(const dnnl::memory::dims& dims) {
  return {dims, dnnl::memory::data_type::f32, dnnl::memory::dims{}};
}

#endif
