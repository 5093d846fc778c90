// Summaries of values that are no plain reductions: histograms, percentiles, differences and
// checks.
#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "base/parallel.h"
#include "operators/defined.h"
#include "simd/loops.h"

namespace mxnet::core {
namespace {

DTypes as_floats(const DTypes& inputs) {
  return {is_float(inputs[0]) ? inputs[0] : DType::kFloat32};
}

// The counts and the edges. The last bin includes its right edge.
Definition histogram(Attributes& attributes) {
  const std::optional<Index> even = attributes.positive("bin_cnt");
  const std::vector<double> range = attributes.reals("range").value_or(std::vector<double>());
  if (even && (range.size() != 2 || !(range[0] <= range[1]) || !std::isfinite(range[1] - range[0])))
    refuse("range is not two ascending numbers");
  const auto shapes = [=](Shapes& inputs) {
    const Index bins = even ? *even : element_count(inputs[1]) - 1;
    if (bins < 1) refuse("there are no bins");
    return Shapes{{bins}, {bins + 1}};
  };
  return Definition{
      even ? 1U : 2U, [](const DTypes& inputs) { return DTypes{DType::kInt64, inputs[0]}; }, shapes,
      [=](const Forward& call) {
        const Index bins = call.outputs[0].size();
        const double spare = even && range[0] == range[1] ? 0.5 : 0;
        const double low = even ? range[0] - spare : 0,
                     width = even ? (range[1] + spare - low) / static_cast<double>(bins) : 1;
        write_as<double>(call.outputs[1], [&](double* edges) {
          if (!even) return convert(call.inputs[1], {edges, {bins + 1}});
          for (Index i = 0; i <= bins; ++i) edges[i] = low + static_cast<double>(i) * width;
        });
        const ElementsAs<float> values(call.inputs[0]), edges(call.outputs[1]);
        Index* const counts = call.outputs[0].data<Index>();
        const double per_unit = 1 / width;
        std::fill_n(counts, bins, 0);
        for (Index i = 0; i < call.inputs[0].size(); ++i) {
          const float x = values[i];
          if (!(x >= edges[0] && x <= edges[bins])) continue;
          Index bin =
              even ? std::clamp<Index>(
                         static_cast<Index>(std::min(0x1p31, std::max(0.0, (x - low) * per_unit))),
                         0, bins - 1)
                   : std::upper_bound(edges.data() + 1, edges.data() + bins, x) - edges.data() - 1;
          // Rounding may have put it beside its bin.
          bin += x < edges[bin] && bin > 0 ? -1 : bin + 1 < bins && x >= edges[bin + 1] ? 1 : 0;
          ++counts[bin];
        }
      }}
      .with_outputs(2);
}

Shape reduced_shape(const Shape& data, const RawAttributes& axes) {
  Shapes inputs{data};
  return create(Catalogue::all().find("_np_sum"), axes)->infer_shapes(inputs)[0];
}

Definition percentile(Attributes& attributes) {
  const std::optional<Shape> axes = attributes.integers("axis");
  const std::optional<double> scalar = attributes.real("q_scalar");
  const std::string between =
      attributes.choice("interpolation", {"linear", "lower", "higher", "midpoint", "nearest"})
          .value_or("linear");
  const RawAttributes reduction{{"axis", axes ? to_string(*axes) : "None"},
                                {"keepdims", attributes.boolean("keepdims") == true ? "1" : "0"}};
  const auto shapes = [=](Shapes& inputs) {
    return Shapes{joined(scalar ? Shape() : inputs[1], reduced_shape(inputs[0], reduction))};
  };
  return {scalar ? 1U : 2U, as_floats, shapes, [=](const Forward& call) {
            const ArrayView &data = call.inputs[0],
                            wanted = scalar ? ArrayView(&*scalar, {}) : call.inputs[1];
            const Index lines = call.outputs[0].size() / wanted.size(),
                        length = data.size() / lines;
            const ElementsAs<double> percents(wanted);
            if (length == 0 || !std::all_of(percents.data(), percents.data() + wanted.size(),
                                            [](double q) { return q >= 0 && q <= 100; }))
              refuse("expected some values, and percentiles from 0 to 100");
            const Array rows(DType::kFloat32, {lines, length});
            View view(data.shape());
            view.permute(with_axes_last(axes.value_or(Shape()), data.shape()));
            view.copy({ElementsAs<float>(data).data(), data.shape()}, rows);
            for_each_item(lines, 8 * length, [&](Index line) {
              float *const first = rows.data() + line * length, *const end = first + length;
              const bool has_nan = std::any_of(first, end, [](float x) { return std::isnan(x); });
              for (Index i = 0; i < wanted.size(); ++i) {
                float& out = call.outputs[0].data()[i * lines + line] =
                    std::numeric_limits<float>::quiet_NaN();
                if (has_nan) continue;
                double place = percents[i] / 100 * static_cast<double>(length - 1);
                if (between != "linear") {
                  place = between == "lower"     ? std::floor(place)
                          : between == "higher"  ? std::ceil(place)
                          : between == "nearest" ? std::round(place)
                                                 : (std::floor(place) + std::ceil(place)) / 2;
                }
                float* const below = first + truncated(place);
                const double share = place - std::floor(place);
                std::nth_element(first, below, end);
                out = share == 0 ? *below
                                 : static_cast<float>(*below * (1 - share) +
                                                      *std::min_element(below + 1, end) * share);
              }
            });
          }};
}

// A second output is the sum of the weights. Unless those have the data's shape, it is one number.
Definition weighted_average(Attributes& attributes) {
  const std::optional<Shape> axes = attributes.integers("axis");
  const RawAttributes reduction{{"axis", axes ? to_string(*axes) : "None"}};
  const bool weighted = attributes.boolean("weighted").value_or(true);
  const auto weights_of = [=](const Shapes& inputs) {
    if (inputs.back() == inputs[0]) return inputs[0];
    if (!axes || axes->size() != 1) refuse("weights of another shape need one axis");
    Shape shape(inputs[0].size(), 1), given = inputs[1];
    const std::size_t axis = axis_of((*axes)[0], shape);
    complete("weights", given, {shape[axis] = inputs[0][axis]});
    return shape;
  };
  const auto shapes = [=](Shapes& inputs) {
    weights_of(inputs);
    const Shape out = reduced_shape(inputs[0], reduction);
    return Shapes{out, weighted && inputs[1] == inputs[0] ? out : Shape()};
  };
  const auto forward = [=](const Forward& call) {
    const ArrayView& data = call.inputs[0];
    const ArrayTarget& out = call.outputs[0];
    const Index count = data.size() / std::max<Index>(1, out.size());
    const ArrayView weights = reshaped(call.inputs.back(), weights_of(shapes_of(call.inputs)));
    const Array total = weighted ? evaluate("_np_sum", reduction, {weights})
                                 : converted({&count, {}}, DType::kFloat32);
    const Array sums = evaluate("_np_sum", reduction,
                                {weighted ? evaluate("broadcast_mul", {}, {data, weights}) : data});
    evaluate("broadcast_div", {}, {sums, total}, out);
    if (call.outputs.size() > 1) convert(total, call.outputs[1]);
  };
  return Definition{weighted ? 2U : 1U, {}, shapes, forward}.with_outputs(
      attributes.boolean("returned") == true ? 2 : 1);
}

Array differences(const ArrayView& data, Index axis, const std::optional<ArrayTarget>& out = {}) {
  const auto part = [&](const char* begin, const char* end) {
    return evaluate("slice_axis", {{"axis", std::to_string(axis)}, {"begin", begin}, {"end", end}},
                    {data});
  };
  return evaluate("elemwise_sub", {}, {part("1", "None"), part("0", "-1")}, out);
}

Definition diff(Attributes& attributes) {
  const Index order = attributes.integer("n").value_or(1),
              axis = attributes.integer("axis").value_or(-1);
  if (order < 0) refuse("n is negative");
  const auto shapes = [=](Shapes& inputs) {
    Shape out = inputs[0];
    Index& extent = out[axis_of(axis, out)];
    extent = std::max<Index>(0, extent - order);
    return Shapes{out};
  };
  return {1, like_first, shapes, [=](const Forward& call) {
            if (order == 0) return convert(call.inputs[0], call.outputs[0]);
            std::optional<Array> latest;
            for (Index i = 1; i <= order; ++i)
              latest = differences(latest ? *latest : call.inputs[0], axis,
                                   i == order ? std::optional(call.outputs[0]) : std::nullopt);
          }};
}

// The differences of the flattened input, between two optional ends.
Definition ediff1d(Attributes& attributes) {
  const std::optional<double> first = attributes.real("to_begin_scalar"),
                              last = attributes.real("to_end_scalar");
  const bool has_first = attributes.boolean("to_begin_arr_given") == true,
             has_last = attributes.boolean("to_end_arr_given") == true;
  const auto shapes = [=](Shapes& inputs) {
    Index count = (first ? 1 : 0) + (last ? 1 : 0) - (element_count(inputs[0]) > 0 ? 1 : 0);
    for (const Shape& input : inputs) count += element_count(input);
    return Shapes{{count}};
  };
  return {1U + has_first + has_last, all_alike, shapes, [=](const Forward& call) {
            const ArrayTarget& out = call.outputs[0];
            char* next = bytes_of(out);
            const auto room = [&](Index count) {
              return ArrayTarget(std::exchange(next, next + count * size_of(out.type())),
                                 out.type(), {count});
            };
            if (first) fill(room(1), *first);
            if (has_first) convert(call.inputs[1], room(call.inputs[1].size()));
            if (const Index count = call.inputs[0].size() - 1; count > 0) {
              const auto from = [&](Index i) {
                return ArrayView(bytes_of(call.inputs[0]) + i * size_of(out.type()), out.type(),
                                 {count});
              };
              evaluate("elemwise_sub", {}, {from(1), from(0)}, room(count));
            }
            if (last) fill(room(1), *last);
            if (has_last) convert(call.inputs.back(), room(call.inputs.back().size()));
          }};
}

// The coefficients are from the highest power down.
void polyval(const Forward& call) {
  const float *const p = call.inputs[0].data(), *const x = call.inputs[1].data();
  float* const out = call.outputs[0].data();
  for_each_block(call.inputs[1].size(), kBlock, [&](Index first, Index count) {
    std::fill_n(out + first, count, 0.0F);
    for (Index k = 0; k < call.inputs[0].size(); ++k)
      simd::fill_wide(count, out + first,
                      [=, term = p[k]](Index i) { return out[first + i] * x[first + i] + term; });
  });
}

Definition all_close(Attributes& attributes) {
  const auto relative = static_cast<float>(attributes.real("rtol").value_or(1e-5)),
             absolute = static_cast<float>(attributes.real("atol").value_or(1e-8));
  const auto shapes = [numpy = attributes.numpy_shapes()](Shapes& inputs) {
    complete("b", inputs[1], inputs[0]);
    return Shapes{with_an_axis({}, numpy)};
  };
  return {2, always({DType::kInt32}), shapes,
          [=, nan_is_equal = attributes.boolean("equal_nan").value_or(true)](const Forward& call) {
            const ElementsAs<float> a(call.inputs[0]), b(call.inputs[1]);
            fill(call.outputs[0],
                 std::equal(a.data(), a.data() + call.inputs[0].size(), b.data(),
                            [&](float x, float y) {
                              return (std::fabs(x - y) <= absolute + relative * std::fabs(y) &&
                                      std::isfinite(y)) ||
                                     x == y || (nan_is_equal && std::isnan(x) && std::isnan(y));
                            })
                     ? 1
                     : 0);
          }};
}

Shapes one_flag(Shapes& /*inputs*/) { return {{}}; }

}  // namespace

void add_statistics(Catalogue& catalogue) {
  define(catalogue, "_histogram", histogram);
  define(catalogue, "_npi_percentile", percentile);
  define(catalogue, "_npi_average", weighted_average);
  define(catalogue, "_npi_diff", diff);
  define(catalogue, "_npi_ediff1d", ediff1d);
  define(catalogue, "_npi_polyval", [](Attributes& /*none*/) {
    return Definition{2, {}, [](Shapes& inputs) { return Shapes{inputs[1]}; }, polyval};
  });
  define(catalogue, "_contrib_allclose", all_close);
  define(catalogue, "_npx_constraint_check", [](Attributes& given) {
    return Definition{
        1, always({DType::kBool}), one_flag,
        [message = given.text("msg").value_or("Constraint violated.")](const Forward& call) {
          const Array flags = converted(call.inputs[0], DType::kBool);
          if (std::count(bytes_of(flags), bytes_of(flags) + flags.size(), 0) != 0)
            refuse(printable(message));
          fill(call.outputs[0], 1);
        }};
  });
  define(catalogue, "_npi_share_memory", [](Attributes& /*none*/) {
    return Definition{2, always({DType::kBool}), one_flag, [](const Forward& call) {
                        fill(call.outputs[0],
                             call.inputs[0].raw() == call.inputs[1].raw() &&
                                     call.inputs[0].size() * call.inputs[1].size() != 0
                                 ? 1
                                 : 0);
                      }};
  });
}

}  // namespace mxnet::core
