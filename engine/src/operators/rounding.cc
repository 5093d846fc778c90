// Rounding, casts, and other elementwise functions that are too cheap to need a kernel.
#include <algorithm>
#include <cmath>
#include <limits>

#include "base/parallel.h"
#include "kernels/eltwise/special.h"
#include "operators/defined.h"
#include "simd/loops.h"
#include "vendor/mkl.h"

namespace mxnet::core {
namespace {

template <typename Function>
BlockFunction loop_of(Function function) {
  return [=](Index count, const float* const* in, float* out) {
    simd::fill(count, out, [=, x = in[0]](Index i) { return function(x[i]); });
  };
}

void map_floats(const BlockFunction& loop, const Forward& call) {
  const ElementsAs<float> in(call.inputs[0]);
  write_as<float>(call.outputs[0], [&](float* out) {
    for_each_block(call.inputs[0].size(), kBlock, [&](Index first, Index count) {
      const float* const block = in.data() + first;
      loop(count, &block, out + first);
    });
  });
}

enum class Integers { kRefused, kUnchanged, kAsFloats, kTested };

class MapOperator final : public Operator {
 public:
  MapOperator(BlockFunction loop, Integers integers)
      : loop_(std::move(loop)), integers_(integers) {}

  Role role() const override { return role::Elementwise(); }
  BlockFunction block_function() const override { return loop_; }

  DTypes infer_types(const DTypes& inputs) const override {
    if (integers_ == Integers::kRefused) require_float(inputs[0]);
    return {integers_ == Integers::kTested ? DType::kBool : inputs[0]};
  }

  void forward(const Forward& call) const override {
    const bool same = integers_ == Integers::kUnchanged && !is_float(call.inputs[0].type());
    same ? convert(call.inputs[0], call.outputs[0]) : map_floats(loop_, call);
  }

 private:
  BlockFunction loop_;
  Integers integers_;
};

template <typename Function>
std::unique_ptr<Operator> mapping(Function function, Integers integers = Integers::kRefused) {
  return std::make_unique<MapOperator>(loop_of(function), integers);
}

std::unique_ptr<Operator> make_hard_sigmoid(Attributes& attributes) {
  const auto alpha = static_cast<float>(attributes.real("alpha").value_or(0.2));
  const auto beta = static_cast<float>(attributes.real("beta").value_or(0.5));
  return mapping([=](float x) { return std::clamp(alpha * x + beta, 0.0F, 1.0F); });
}

std::unique_ptr<Operator> make_smooth_l1(Attributes& attributes) {
  const auto sigma = static_cast<float>(attributes.real("scalar").value_or(1));
  return mapping([steep = sigma * sigma](float x) {
    return std::fabs(x) > 1 / steep ? std::fabs(x) - 0.5F / steep : 0.5F * x * x * steep;
  });
}

std::unique_ptr<Operator> make_around(Attributes& attributes) {
  const auto scale = static_cast<float>(std::pow(10, attributes.integer("decimals").value_or(0)));
  return mapping([=](float x) { return std::nearbyint(x * scale) / scale; },
                 scale < 1 ? Integers::kRefused : Integers::kUnchanged);
}

std::unique_ptr<Operator> make_quadratic(Attributes& attributes) {
  const auto term = [&](const char* name) {
    return static_cast<float>(attributes.real(name).value_or(0));
  };
  return mapping(
      [a = term("a"), b = term("b"), c = term("c")](float x) { return x * (a * x + b) + c; });
}

std::unique_ptr<Operator> make_nan_to_num(Attributes& attributes) {
  constexpr double kLargest = std::numeric_limits<float>::max();
  const auto value = [&](const char* name, double otherwise) {
    return static_cast<float>(attributes.real(name).value_or(otherwise));
  };
  attributes.ignore({"copy"});
  return mapping(
      [nan = value("nan", 0), high = value("posinf", kLargest),
       low = value("neginf", -kLargest)](float x) {
        return std::isnan(x) ? nan : x == HUGE_VALF ? high : x == -HUGE_VALF ? low : x;
      },
      Integers::kUnchanged);
}

void add_special(Catalogue& catalogue, const char* name, std::optional<vendor::Special> in_mkl,
                 double (*own)(double)) {
  const BlockFunction loop = [=](Index count, const float* const* in, float* out) {
    if (in_mkl && vendor::special_math(*in_mkl, count, in[0], out)) return;
    std::transform(in[0], in[0] + count, out, [=](float x) { return static_cast<float>(own(x)); });
  };
  catalogue.add(name, [=](Attributes& /*none*/) {
    return std::make_unique<MapOperator>(loop, Integers::kRefused);
  });
}

Definition bitwise_not(Attributes& /*none*/) {
  return {1, like_first, {}, [](const Forward& call) {
            const bool of_flags = call.inputs[0].type() == DType::kBool;
            evaluate(of_flags ? "_npi_logical_not" : "_npi_bitwise_xor_scalar", {{"scalar", "-1"}},
                     call.inputs, call.outputs[0]);
          }};
}

class DivSqrtDimOperator final : public Operator {
 public:
  explicit DivSqrtDimOperator(Attributes& /*attributes*/) {}

  Shapes infer_shapes(Shapes& inputs) const override {
    require_rank("data", inputs[0], 1, kMostAxes);
    return inputs;
  }

  void forward(const Forward& call) const override {
    const float root = std::sqrt(static_cast<float>(call.inputs[0].shape().back()));
    map_floats(loop_of([=](float x) { return x / root; }), call);
  }
};

class CastOperator final : public Operator {
 public:
  CastOperator(Attributes& attributes, bool floats_only)
      : type_(required("dtype", attributes.dtype("dtype"))), floats_only_(floats_only) {}

  Role role() const override {
    return is_half(type_) ? Role(role::Elementwise()) : role::Identity();
  }

  BlockFunction block_function() const override {
    if (!is_half(type_)) return {};
    return [type = type_](Index count, const float* const* in, float* out) {
      round_to(type, count, in[0], out);
    };
  }

  DTypes infer_types(const DTypes& inputs) const override {
    return {floats_only_ && !is_float(inputs[0]) ? inputs[0] : type_};
  }

  void forward(const Forward& call) const override {
    const bool rounds = is_half(type_) && is_float(call.outputs[0].type());
    rounds ? map_floats(block_function(), call) : convert(call.inputs[0], call.outputs[0]);
  }

 private:
  DType type_;
  bool floats_only_;
};

// Casts all its inputs to the widest of their types, or the narrowest.
class MulticastOperator final : public Operator {
 public:
  explicit MulticastOperator(Attributes& attributes)
      : count_(required("num_outputs", attributes.positive("num_outputs"))),
        narrow_(attributes.boolean("cast_narrow").value_or(false)) {}

  std::size_t input_count() const override { return static_cast<std::size_t>(count_); }
  std::size_t output_count() const override { return input_count(); }
  Shapes infer_shapes(Shapes& inputs) const override { return inputs; }

  DTypes infer_types(const DTypes& inputs) const override {
    const auto half = std::find_if(inputs.begin(), inputs.end(), is_half);
    DTypes outputs(inputs.size(), narrow_ && half != inputs.end() ? *half : common_type(inputs));
    return outputs;
  }

  void forward(const Forward& call) const override {
    for (std::size_t i = 0; i < call.inputs.size(); ++i) convert(call.inputs[i], call.outputs[i]);
  }

 private:
  Index count_;
  bool narrow_;
};

}  // namespace

void add_rounding(Catalogue& catalogue) {
  const auto add = [&](const std::string& name, Integers integers, auto function) {
    const auto make = [=](Attributes& /*attributes*/) { return mapping(function, integers); };
    if (integers != Integers::kTested) catalogue.add({name}, make);
    if (name != "round" && name != "rcbrt") catalogue.add({"_npi_" + name}, make);
  };
  constexpr float kDegree = 0.017453292519943295F;
  add("ceil", Integers::kUnchanged, [](float x) { return std::ceil(x); });
  add("floor", Integers::kUnchanged, [](float x) { return std::floor(x); });
  add("trunc", Integers::kUnchanged, [](float x) { return std::trunc(x); });
  add("fix", Integers::kUnchanged, [](float x) { return std::trunc(x); });
  add("round", Integers::kUnchanged, [](float x) { return std::round(x); });
  // MXNet's rint rounds halves down, not to even as C's does.
  add("rint", Integers::kUnchanged,
      [](float x) { return x - std::floor(x) <= std::ceil(x) - x ? std::floor(x) : std::ceil(x); });
  add("sign", Integers::kAsFloats, [](float x) { return x > 0 ? 1.0F : x < 0 ? -1.0F : 0.0F; });
  add("degrees", Integers::kRefused, [=](float x) { return x / kDegree; });
  add("radians", Integers::kRefused, [=](float x) { return x * kDegree; });
  add("rcbrt", Integers::kRefused, [](float x) { return 1 / std::cbrt(x); });
  add("isnan", Integers::kTested, [](float x) { return std::isnan(x) ? 1.0F : 0.0F; });
  add("isinf", Integers::kTested, [](float x) { return std::isinf(x) ? 1.0F : 0.0F; });
  add("isfinite", Integers::kTested, [](float x) { return std::isfinite(x) ? 1.0F : 0.0F; });
  add("isposinf", Integers::kTested, [](float x) { return x == HUGE_VALF ? 1.0F : 0.0F; });
  add("isneginf", Integers::kTested, [](float x) { return x == -HUGE_VALF ? 1.0F : 0.0F; });
  add_special(catalogue, "gamma", vendor::Special::kGamma, gamma_function);
  // MKL's takes three times as long.
  add_special(catalogue, "gammaln", std::nullopt, log_gamma);
  add_special(catalogue, "erfinv", vendor::Special::kInverseErf, inverse_erf);
  catalogue.add("_contrib_quadratic", make_quadratic);
  catalogue.add("_npi_nan_to_num", make_nan_to_num);
  define(catalogue, "_npi_bitwise_not", bitwise_not);
  catalogue.add("_npi_around", make_around);
  catalogue.add("hard_sigmoid", make_hard_sigmoid);
  catalogue.add("smooth_l1", make_smooth_l1);
  catalogue.add<DivSqrtDimOperator>("_contrib_div_sqrt_dim");
  catalogue.add<CastOperator>({"Cast", "cast"}, false);
  catalogue.add<CastOperator>("amp_cast", true);
  catalogue.add<MulticastOperator>("amp_multicast");
}

}  // namespace mxnet::core
