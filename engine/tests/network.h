// Small networks, written as MXNet's two files.
#pragma once

#include <mxnet_core/model.h>

#include <cmath>
#include <random>
#include <sstream>

namespace core = mxnet::core;
using core::Index;
using core::Shape;

inline void expect(bool holds, const std::string& what) {
  if (!holds) throw std::runtime_error(what);
}

/// Uniform in [low, low + 0.5).
inline std::vector<float> drawn(const Shape& shape, unsigned seed, float low) {
  std::mt19937 generator(seed);
  std::vector<float> values(static_cast<std::size_t>(core::element_count(shape)));
  for (float& value : values) value = low + static_cast<float>(generator() >> 8U) / 0x1p25F;
  return values;
}

template <typename T>
std::string raw(const T& number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

inline float relative_error(const core::Array& result, const core::Array& exact) {
  expect(result.shape() == exact.shape(), "a result has another shape");
  float error = 0, largest = 1e-30F;
  for (Index i = 0; i < exact.size(); ++i) {
    expect(std::isfinite(result.data()[i]), "a result is not finite");
    error = std::fmax(error, std::fabs(result.data()[i] - exact.data()[i]));
    largest = std::fmax(largest, std::fabs(exact.data()[i]));
  }
  return error / largest;
}

class Network {
 public:
  using Id = std::size_t;

  explicit Network(Shape input) : input_(std::move(input)) { add("null", {}); }

  Id add(const std::string& op, const std::vector<Id>& inputs, const std::string& attributes = "") {
    const Id id = count_++;
    nodes_ += std::string(id == 0 ? "" : ",") + R"({"op": ")" + op + R"(", "name": ")" +
              name_of(id) + R"(", "attrs": {)" + attributes + R"(}, "inputs": [)";
    for (const Id& input : inputs)
      nodes_ += (&input == inputs.data() ? "[" : ",[") + std::to_string(input) + ",0]";
    nodes_ += "]}";
    if (op != "null") all_heads_ += (all_heads_.empty() ? "[" : ",[") + std::to_string(id) + ",0]";
    return id;
  }

  Id parameter(const core::Input& values) {
    const Id id = add("null", {});
    arrays_ += raw(0xF993FAC8U) + raw(static_cast<int>(values.shape().size()));
    for (const Index extent : values.shape()) arrays_ += raw(extent);
    arrays_ += raw(1) + raw(0) + raw(0);
    for (Index i = 0; i < values.size(); ++i) arrays_ += raw(values.data()[i]);
    names_ += raw(Index(name_of(id).size())) + name_of(id);
    ++parameters_;
    return id;
  }

  Id random_parameter(const Shape& shape, float low = -0.25F) {
    return parameter({drawn(shape, static_cast<unsigned>(count_), low).data(), shape});
  }

  Id convolve(Id x, Id weight) {
    return add("Convolution", {x, weight},
               R"j("kernel": "(3, 3)", "pad": "(1, 1)", "num_filter": "16", "no_bias": "1")j");
  }

  Id convolve(Id x) { return convolve(x, random_parameter({16, 16, 3, 3})); }

  Id normalise(Id x) {
    return add("BatchNorm",
               {x, random_parameter({16}), random_parameter({16}), random_parameter({16}),
                random_parameter({16}, 1)},
               R"("fix_gamma": "0")");
  }

  /// The operators of each step, without the reorders.
  std::string steps() const {
    std::istringstream lines(checked().explain({{"n0", {input_}}}));
    std::string all;
    for (std::string line; std::getline(lines, line);) {
      const std::string first = line.substr(0, line.find_first_of(" :"));
      if (first != "reorder" && first != "constants" && first != "memory")
        all += (all.empty() ? "" : " ") + first;
    }
    return all;
  }

  Index memory(int threads = 1) const {
    const std::string plan = checked().with_threads(threads).explain({{"n0", {input_}}});
    return std::stoll(plan.substr(plan.rfind(": ") + 2));
  }

  std::string symbol() const { return with_heads("[" + std::to_string(count_ - 1) + ",0]"); }

  std::string params() const {
    return raw(Index{0x112}) + raw(Index{0}) + raw(parameters_) + arrays_ + raw(parameters_) +
           names_;
  }

  core::Model loaded(int threads) const {
    return core::Model::from_memory(symbol(), params(), {threads});
  }

  /// The model, once its result is seen to equal that of the same network with nothing fused.
  core::Model checked() const {
    const std::vector<float> x = drawn(input_, 0, -0.25F);
    core::Model model = loaded(1);
    const core::Array fused = model.run({{"n0", {x, input_}}}).back();
    // An observer turns off the passes that would still apply with every node as an output.
    const core::Array plain = core::Model::from_memory(with_heads(all_heads_), params())
                                  .run({{"n0", {x, input_}}}, [](const auto&, const auto&) {})
                                  .back();
    expect(relative_error(fused, plain) <= 1e-4F, "the passes change the result: " + symbol());
    return model;
  }

  /// The error of the network in int8, relative to the largest result.
  float quantized_error() const {
    const std::vector<float> x = drawn(input_, 0, -0.25F);
    const core::Model::Inputs inputs = {{"n0", {x, input_}}};
    const core::Model model = checked(), small = model.quantize({inputs});
    expect(small.explain({{"n0", {input_}}}).find("(int8)") != std::string::npos,
           "no layer is int8");
    return relative_error(small.run(inputs).back(), model.run(inputs).back());
  }

 private:
  static std::string name_of(Id id) { return "n" + std::to_string(id); }

  std::string with_heads(const std::string& heads) const {
    return R"({"nodes": [)" + nodes_ + R"(], "heads": [)" + heads + "]}";
  }

  Shape input_;
  std::string nodes_, all_heads_, arrays_, names_;
  Id count_ = 0;
  Index parameters_ = 0;
};
