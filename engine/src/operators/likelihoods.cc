// Probability densities, and the losses that a model may also report in inference.
#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "base/parallel.h"
#include "kernels/eltwise/special.h"
#include "operators/defined.h"
#include "simd/loops.h"

namespace mxnet::core {
namespace {

constexpr float kImpossible = -std::numeric_limits<float>::infinity();

// Writes the densities of samples that share the parameters a and b, or their logarithms.
using Densities =
    std::function<void(Index count, const float* x, float a, float b, bool is_log, float* out)>;

// For a log density of `constant(a, b) + term(x, a, b)`.
template <typename Constant, typename Term>
Densities from_logarithm(Constant constant, Term term) {
  return [=](Index count, const float* x, float a, float b, bool is_log, float* out) {
    const double shared = constant(a, b);
    for (Index i = 0; i < count; ++i) out[i] = static_cast<float>(shared + term(x[i], a, b));
    if (!is_log) apply_unary(Unary::kExp, count, out, out);
  };
}

void uniform_densities(Index count, const float* x, float low, float high, bool is_log,
                       float* out) {
  const float inside = is_log ? -std::log(high - low) : 1 / (high - low),
              outside = is_log ? kImpossible : 0;
  simd::fill_wide(count, out,
                  [=](Index i) { return x[i] < low || x[i] > high ? outside : inside; });
}

// The last axis of the samples has several for each set of parameters.
Definition density(Attributes& attributes, std::size_t parameters, const Densities& law) {
  const auto shapes = [](Shapes& inputs) {
    for (std::size_t i = 1; i < inputs.size(); ++i)
      complete("a parameter", inputs[i], leading(inputs[0], 1));
    return Shapes{inputs[0]};
  };
  const auto forward = [law, is_log = attributes.boolean("is_log") == true](const Forward& call) {
    const Index each = call.inputs[0].shape().back();
    const float *x = call.inputs[0].data(), *a = call.inputs[1].data(),
                *b = call.inputs.back().data();
    for_each_block(call.outputs[0].size(), kBlock, [&](Index first, Index count) {
      for (Index i = first, row = first / each; i < first + count; i = ++row * each)
        law(std::min(first + count, (row + 1) * each) - i, x + i, a[row], b[row], is_log,
            call.outputs[0].data() + i);
    });
  };
  return {1 + parameters, {}, shapes, forward};
}

double successes_term(double limit, double p) { return limit * std::log(p) - log_gamma(limit); }
double failures_term(double x, double limit, double p) {
  return log_gamma(x + limit) - log_gamma(x + 1) + x * std::log(1 - p);
}

Definition dirichlet(Attributes& attributes) {
  const auto shapes = [](Shapes& inputs) {
    const Shape& samples = inputs[0];
    if (samples != inputs[1])
      complete("alpha", inputs[1], joined(leading(samples, 2), trailing(samples, 1)));
    return Shapes{with_an_axis(leading(samples, 1), false)};
  };
  return {2, {}, shapes, [is_log = attributes.boolean("is_log") == true](const Forward& call) {
            const Index k = call.inputs[0].shape().back(),
                        rows = element_count(leading(call.inputs[1].shape(), 1));
            const Index each = call.outputs[0].size() / rows;
            const Array logs = evaluate("log", {}, {call.inputs[0]});
            for_each_item(rows, each * k, [&](Index row) {
              const float* const alpha = call.inputs[1].data() + row * k;
              double total = 0, constant = 0;
              for (Index j = 0; j < k; ++j) {
                total += alpha[j];
                constant -= log_gamma(alpha[j]);
              }
              constant += log_gamma(total);
              for (Index i = row * each; i < (row + 1) * each; ++i) {
                const float* const x = logs.data() + i * k;
                double sum = constant;
                for (Index j = 0; j < k; ++j) sum += (alpha[j] - 1) * x[j];
                call.outputs[0].data()[i] = static_cast<float>(sum);
              }
            });
            if (!is_log) evaluate("exp", {}, {call.outputs[0]}, call.outputs[0]);
          }};
}

float log_sum(float a, float b) {
  const float high = std::max(a, b), low = std::min(a, b);
  return low == kImpossible ? high : high + std::log(1 + std::exp(low - high));
}

// The forward algorithm of connectionist temporal classification, on log probabilities that are
// `step` apart from one frame to the next. As in MXNet, a label that cannot fit costs 0.
float ctc_cost(const float* frame, Index step, Index frames, const Shape& label, Index blank) {
  Shape path{blank};
  auto needed = static_cast<Index>(label.size());
  for (std::size_t i = 0; i < label.size(); ++i) {
    if (i > 0 && label[i] == label[i - 1]) ++needed;
    path.insert(path.end(), {label[i], blank});
  }
  if (needed > frames) return 0;
  std::vector<float> alpha(path.size(), kImpossible);
  alpha[0] = 0;
  for (Index t = 0; t < frames; ++t, frame += step) {
    // Only the states that the start can reach, and that can still reach the end.
    const auto states = static_cast<Index>(path.size());
    const auto first = static_cast<std::size_t>(std::max<Index>(0, states - 2 * (frames - t)));
    for (auto s = static_cast<std::size_t>(std::min(states, 2 * t + 2)); s-- > first;) {
      float sum = s > 0 ? log_sum(alpha[s], alpha[s - 1]) : alpha[s];
      if (s > 1 && path[s] != path[s - 2]) sum = log_sum(sum, alpha[s - 2]);
      alpha[s] = sum + frame[path[s]];
    }
  }
  return -(label.empty() ? alpha[0] : log_sum(alpha.back(), alpha[alpha.size() - 2]));
}

Index within(const char* name, Index value, Index most) {
  if (value >= 0 && value <= most) return value;
  refuse(std::string(name) + " is " + std::to_string(value) + ", expected 0 to " +
         std::to_string(most));
}

Definition ctc_loss(Attributes& attributes) {
  const bool has_frames = attributes.boolean("use_data_lengths") == true;
  const bool has_lengths = attributes.boolean("use_label_lengths") == true;
  const bool blank_is_last = attributes.choice("blank_label", {"first", "last"}) == "last";
  const auto shapes = [](Shapes& inputs) {
    require_rank("data", inputs[0], 3, 3);
    require_rank("label", inputs[1], 2, 2);
    const Shape batch{inputs[0][1]};
    if (inputs[0][2] == 0) refuse("the alphabet is empty");
    complete("label", inputs[1], {batch[0], inputs[1][1]});
    for (std::size_t i = 2; i < inputs.size(); ++i) complete("lengths", inputs[i], batch);
    return Shapes{batch};
  };
  const auto forward = [=](const Forward& call) {
    const Shape& data = call.inputs[0].shape();
    const Index longest = call.inputs[1].shape()[1], blank = blank_is_last ? data[2] - 1 : 0;
    const Array logs = evaluate("log_softmax", {}, {call.inputs[0]});
    const ElementsAs<Index> labels(call.inputs[1]), frames(call.inputs[has_frames ? 2 : 1]),
        lengths(call.inputs.back());
    for_each_item(data[1], 16 * data[0] * longest, [&](Index i) {
      const Index* const own = labels.data() + i * longest;
      const Shape label(own, has_lengths ? own + within("a label's length", lengths[i], longest)
                                         : std::find(own, own + longest, blank_is_last ? -1 : 0));
      for (const Index one : label) within("a label", one, data[2] - 1);
      call.outputs[0].data()[i] =
          ctc_cost(logs.data() + i * data[2], data[1] * data[2],
                   has_frames ? within("a length", frames[i], data[0]) : data[0], label, blank);
    });
  };
  const auto types = [](const DTypes& inputs) {
    require_float(inputs[0]);
    return like_first(inputs);
  };
  return Definition{2U + has_frames + has_lengths, types, shapes, forward}.with_indices({1, 2, 3});
}

// The log likelihood of marked Hawkes processes with exponential decay, and their final states.
Definition hawkes(Attributes& /*none*/) {
  enum { kMu, kAlpha, kBeta, kState, kLags, kMarks, kLength, kEnd };
  const auto shapes = [](Shapes& inputs) {
    require_rank("lda", inputs[kMu], 2, 2);
    const Index batch = inputs[kMu][0], marks = inputs[kMu][1],
                events = trailing(inputs[kLags], 1)[0];
    const Shapes expected{{batch, marks},  {marks},         {marks}, {batch, marks},
                          {batch, events}, {batch, events}, {batch}, {batch}};
    for (std::size_t i = 0; i < inputs.size(); ++i)
      complete("input " + std::to_string(i), inputs[i], expected[i]);
    return Shapes{{batch}, inputs[kMu]};
  };
  const auto forward = [](const Forward& call) {
    const Views& in = call.inputs;
    const Index marks = in[kMu].shape()[1], events = in[kLags].shape()[1];
    const ElementsAs<Index> mark(in[kMarks]), length(in[kLength]);
    const float *alpha = in[kAlpha].data(), *beta = in[kBeta].data(), *lags = in[kLags].data();
    convert(in[kState], call.outputs[1]);
    for_each_item(in[kMu].shape()[0], 16 * events, [&](Index i) {
      const float* const mu = in[kMu].data() + i * marks;
      float* const state = call.outputs[1].data() + i * marks;
      std::vector<float> latest(static_cast<std::size_t>(marks));
      float sum = 0, now = 0;
      const auto advance = [&](Index k, float time) {
        const float gap = time - std::exchange(latest.data()[k], time),
                    decay = std::exp(-beta[k] * gap);
        sum -= mu[k] * gap + alpha[k] * state[k] * (1 - decay);
        state[k] *= decay;
      };
      for (Index j = i * events, end = j + within("a length", length[i], events); j < end; ++j) {
        const Index k = within("a mark", mark[j], marks - 1);
        advance(k, now += lags[j]);
        sum += std::log(mu[k] + alpha[k] * beta[k] * state[k]);
        state[k] += 1;
      }
      for (Index k = 0; k < marks; ++k) advance(k, in[kEnd].data()[i]);
      call.outputs[0].data()[i] = sum;
    });
  };
  const auto types = [](const DTypes& inputs) {
    for (const int i : {kMu, kAlpha, kBeta, kState, kLags, kEnd}) require_float(inputs.data()[i]);
    return like_first(inputs);
  };
  return Definition{8, types, shapes, forward}.with_outputs(2).with_indices({kMarks, kLength});
}

Definition cross_entropy(Attributes& /*none*/) {
  const auto shapes = [](Shapes& inputs) {
    require_rank("data", inputs[0], 2, 2);
    complete("label", inputs[1], {inputs[0][0]});
    return Shapes{{1}};
  };
  return Definition{
      2,
      {},
      shapes,
      [](const Forward& call) {
        const Array picked =
            evaluate("pick", {}, {evaluate("log_softmax", {}, {call.inputs[0]}), call.inputs[1]});
        // MXNet takes no probability for less than this.
        const float least = std::log(1e-8F);
        const Array bounded = evaluate("broadcast_maximum", {}, {picked, {&least, {1}}});
        evaluate("negative", {}, {evaluate("sum", {}, {bounded})}, call.outputs[0]);
      }}
      .with_indices({1});
}

}  // namespace

void add_likelihoods(Catalogue& catalogue) {
  const auto add = [&](const std::string& name, std::size_t parameters, const Densities& law) {
    define(catalogue, {"_random_pdf_" + name},
           [=](Attributes& given) { return density(given, parameters, law); });
  };
  add("uniform", 2, uniform_densities);
  add("normal", 2,
      from_logarithm([](double, double sigma) { return -std::log(sigma * std::sqrt(2 * kPi)); },
                     [](float x, float mu, float sigma) {
                       return -0.5F * (x - mu) * (x - mu) / (sigma * sigma);
                     }));
  add("gamma", 2,
      from_logarithm(
          [](double a, double rate) { return a * std::log(rate) - log_gamma(a); },
          [](float x, double a, double rate) { return (a - 1) * std::log(x) - rate * x; }));
  add("exponential", 1,
      from_logarithm([](double rate, double) { return std::log(rate); },
                     [](float x, float rate, float) { return -rate * x; }));
  add("poisson", 1,
      from_logarithm(
          [](double mean, double) { return -mean; },
          [](double x, float mean, float) { return x * std::log(mean) - log_gamma(x + 1); }));
  add("negative_binomial", 2, from_logarithm(successes_term, failures_term));
  add("generalized_negative_binomial", 2,
      from_logarithm(
          [](double mu, double alpha) { return successes_term(1 / alpha, 1 / (mu * alpha + 1)); },
          [](double x, double mu, double alpha) {
            return failures_term(x, 1 / alpha, 1 / (mu * alpha + 1));
          }));
  define(catalogue, "_random_pdf_dirichlet", dirichlet);
  define(catalogue, "CTCLoss", ctc_loss);
  define(catalogue, "_contrib_hawkesll", hawkes);
  define(catalogue, "softmax_cross_entropy", cross_entropy);
}

}  // namespace mxnet::core
