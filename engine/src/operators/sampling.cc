// Draws from distributions with one or two parameters, which are attributes or inputs.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "base/parallel.h"
#include "kernels/random/stream.h"
#include "mxnet_core/binary.h"
#include "operators/defined.h"

namespace mxnet::core {
namespace {

struct Law {
  enum Domain { kAny, kNotNegative, kPositive, kProbability };

  struct Parameter {
    const char* name;
    double otherwise;
    Domain domain;
  };

  std::string name;
  std::vector<Parameter> parameters;
  double (*draw)(RandomStream& random, double a, double b);
};

// How the shape that is asked for combines with that of the parameters.
enum class Extents { kBroadcast, kBefore, kAfter };

void require_domain(const Law::Parameter& parameter, Index count, const float* values) {
  for (Index i = 0; parameter.domain != Law::kAny && i < count; ++i) {
    const float x = values[i];
    if (x < 0 || (x == 0 && parameter.domain == Law::kPositive) ||
        (x > 1 && parameter.domain == Law::kProbability)) {
      refuse(std::string(parameter.name) + " is " + std::to_string(x) + ", outside its domain");
    }
  }
}

// A parameter that has no value in `fixed` is the next input. Without `checks`, one that is outside
// its domain may give NaN.
struct Sampler {
  Shape shape_for(const Shapes& inputs) const {
    Shape given;
    for (const Shape& input : inputs) given = broadcast_shape(given, input);
    if (!asked) return given;
    if (extents == Extents::kBroadcast && broadcast_shape(given, *asked) != *asked)
      refuse("the parameters " + to_string(given) + " do not broadcast to " + to_string(*asked));
    return extents == Extents::kBefore  ? joined(*asked, given)
           : extents == Extents::kAfter ? joined(given, *asked)
                                        : *asked;
  }

  void operator()(const Forward& call) const {
    const ArrayTarget& out = call.outputs[0];
    std::vector<ElementsAs<float>> values;
    std::vector<Strided> views;
    auto input = call.inputs.begin();
    for (std::size_t i = 0; i < law.parameters.size(); ++i) {
      const std::optional<float>& own = fixed[i];
      const ArrayView given = own ? ArrayView(&*own, {}) : *input++;
      Shape shape = given.shape();
      if (extents == Extents::kAfter && asked) shape.resize(shape.size() + asked->size(), 1);
      values.emplace_back(given);
      views.push_back(Strided::broadcast(shape, out.shape()));
      if (checks) require_domain(law.parameters[i], given.size(), values[i].data());
    }
    const std::uint64_t seed = call.context.draw_seed();
    write_as<float>(out, [&](float* results) {
      for_each_block(out.size(), kBlock, [&](Index first, Index count) {
        std::array<float, kBlock> one, other;
        const float* a = views[0].read(values[0].data(), first, count, one.data());
        const float* b =
            views.size() > 1 ? views[1].read(values[1].data(), first, count, other.data()) : a;
        RandomStream random(seed, first / kBlock);
        for (Index i = 0; i < count; ++i)
          results[first + i] = static_cast<float>(law.draw(random, a[i], b[i]));
      });
    });
  }

  Law law;
  Extents extents;
  std::optional<Shape> asked;
  bool checks;
  std::array<std::optional<float>, 2> fixed = {};
};

// `inputs` exceeds the parameters that are inputs only if the result takes an input's shape.
Definition drawing(Sampler sampler, std::size_t inputs, std::optional<DType> type) {
  const auto types = [=](const DTypes& given) {
    return DTypes{type.value_or(!given.empty() && is_float(given[0]) ? given[0] : DType::kFloat32)};
  };
  const auto shapes = [=](Shapes& given) { return Shapes{sampler.shape_for(given)}; };
  return Definition{inputs, types, shapes, std::move(sampler)}.at_random();
}

Sampler with_attributes(Attributes& attributes, const Law& law, std::optional<Shape> asked) {
  Sampler sampler{law, Extents::kBroadcast, std::move(asked), true};
  for (std::size_t i = 0; i < law.parameters.size(); ++i) {
    const Law::Parameter& one = law.parameters[i];
    sampler.fixed[i] = static_cast<float>(attributes.real(one.name).value_or(one.otherwise));
  }
  return sampler;
}

void add_classic(Catalogue& catalogue, const Law& law) {
  define(catalogue, {"_random_" + law.name}, [=](Attributes& attributes) {
    Shape shape = attributes.integers("shape").value_or(Shape());
    // As for _zeros, an extent of 0 is inferred from the readers.
    if (!attributes.numpy_shapes()) std::replace(shape.begin(), shape.end(), Index{0}, kUnknown);
    if (!attributes.numpy_shapes() && shape.empty()) shape = {kAnyRank};
    Definition made = drawing(with_attributes(attributes, law, {}), 0, read_type(attributes));
    made.shapes = [=](Shapes& /*none*/) { return Shapes{shape}; };
    return made;
  });
  define(catalogue, {"_random_" + law.name + "_like"}, [=](Attributes& attributes) {
    return drawing(with_attributes(attributes, law, {}), 1, {});
  });
  define(catalogue, {"_sample_" + law.name}, [=](Attributes& attributes) {
    return drawing({law, Extents::kAfter, attributes.integers("shape"), false},
                   law.parameters.size(), attributes.dtype("dtype"));
  });
}

Definition numpy_form(Attributes& attributes, const Law& law, Extents extents) {
  Sampler sampler{law, extents, attributes.integers("size"), true};
  std::size_t inputs = 0;
  for (std::size_t i = 0; i < law.parameters.size(); ++i) {
    const Law::Parameter& one = law.parameters[i];
    const bool has_default = !attributes.is_none(one.name) && !std::isnan(one.otherwise);
    const std::optional<double> value = attributes.real(one.name);
    if (value || has_default) sampler.fixed[i] = static_cast<float>(value.value_or(one.otherwise));
    if (!sampler.fixed[i]) ++inputs;
  }
  return drawing(sampler, inputs, read_type(attributes));
}

using Random = RandomStream&;

double draw_uniform(Random r, double low, double high) {
  return low + (high - low) * (r.word() >> 8U) * 0x1p-24;
}
double draw_normal(Random r, double mean, double deviation) {
  return mean + deviation * r.normal();
}
double draw_gamma(Random r, double shape, double scale) { return r.gamma(shape) * scale; }

}  // namespace

void add_sampling(Catalogue& catalogue) {
  constexpr auto kAny = Law::kAny, kNotNegative = Law::kNotNegative, kPositive = Law::kPositive;
  for (const Law& law : std::vector<Law>{
           {"uniform", {{"low", 0, kAny}, {"high", 1, kAny}}, draw_uniform},
           {"normal", {{"loc", 0, kAny}, {"scale", 1, kNotNegative}}, draw_normal},
           {"gamma", {{"alpha", 1, kPositive}, {"beta", 1, kPositive}}, draw_gamma},
           {"exponential",
            {{"lam", 1, kPositive}},
            [](Random r, double rate, double) { return r.exponential() / rate; }},
           {"poisson",
            {{"lam", 1, kNotNegative}},
            [](Random r, double mean, double) { return r.poisson(mean); }},
           {"negative_binomial",
            {{"k", 1, kNotNegative}, {"p", 1, Law::kProbability}},
            [](Random r, double k, double p) { return r.poisson(draw_gamma(r, k, (1 - p) / p)); }},
           {"generalized_negative_binomial",
            {{"mu", 1, kNotNegative}, {"alpha", 1, kNotNegative}},
            [](Random r, double mean, double spread) {
              return r.poisson(spread == 0 ? mean : draw_gamma(r, 1 / spread, spread * mean));
            }},
       }) {
    add_classic(catalogue, law);
  }
  // A parameter with no default is an input unless it is given.
  const double none = std::numeric_limits<float>::quiet_NaN();
  const Law::Parameter loc{"loc", none, kAny}, scale{"scale", none, kNotNegative},
      unit{"scale", 1, kNotNegative}, power{"a", none, kPositive};
  for (const Law& law : std::vector<Law>{
           {"uniform", {{"low", none, kAny}, {"high", none, kAny}}, draw_uniform},
           {"normal", {loc, scale}, draw_normal},
           {"gamma", {{"shape", none, kNotNegative}, scale}, draw_gamma},
           {"gumbel",
            {loc, scale},
            [](Random r, double a, double b) {
              return a - b * std::log(static_cast<float>(r.exponential()));
            }},
           {"logistic",
            {loc, scale},
            [](Random r, double a, double b) {
              const double first = r.exponential();
              return a + b * std::log(static_cast<float>(first / r.exponential()));
            }},
           {"exponential", {unit}, [](Random r, double a, double) { return a * r.exponential(); }},
           {"rayleigh",
            {unit},
            [](Random r, double a, double) { return a * std::sqrt(2 * r.exponential()); }},
           {"pareto",
            {power},
            [](Random r, double a, double) { return std::exp(r.exponential() / a) - 1; }},
           {"powerd",
            {power},
            [](Random r, double a, double) { return std::exp(-r.exponential() / a); }},
           {"weibull",
            {power},
            [](Random r, double a, double) -> double {
              return std::pow(static_cast<float>(r.exponential()), static_cast<float>(1 / a));
            }},
       }) {
    define(catalogue, {"_npi_" + law.name}, [=](Attributes& attributes) {
      return numpy_form(attributes, law, Extents::kBroadcast);
    });
    if (law.name != "uniform" && law.name != "normal") continue;
    define(catalogue, {"_npi_" + law.name + "_n"},
           [=](Attributes& attributes) { return numpy_form(attributes, law, Extents::kBefore); });
  }
  define(catalogue, "_npi_bernoulli", [=](Attributes& attributes) {
    const Law plain{"", {{"prob", none, Law::kProbability}}, [](Random r, double p, double) {
                      return r.uniform() < p ? 1.0 : 0.0;
                    }};
    const Law logits{"", {{"logit", none, kAny}}, [](Random r, double x, double) {
                       return r.uniform() * (1 + std::exp(static_cast<float>(-x))) < 1 ? 1.0 : 0.0;
                     }};
    const bool is_logit = attributes.boolean("is_logit").value_or(false);
    attributes.ignore({is_logit ? "prob" : "logit"});
    return numpy_form(attributes, is_logit ? logits : plain, Extents::kBroadcast);
  });
}

}  // namespace mxnet::core
