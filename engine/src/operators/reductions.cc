// Reductions over axes, and cumsum.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/parallel.h"
#include "operators/views.h"
#include "simd/loops.h"

namespace mxnet::core {
namespace {

enum Summary {
  kSum,
  kNanSum,
  kMean,
  kProduct,
  kNanProduct,
  kGreatest,
  kLeast,
  kAll,
  kAny,
  kNorm1,
  kNorm2,
  kVariance,
  kDeviation,
  kMoments,  ///< The mean and the variance.
};

// Merges the reduced axes into one, with a transposed copy if they are not adjacent.
class ReductionView {
 public:
  ReductionView(const ArrayView& data, const std::vector<bool>& reduced) : data_(data) {
    const Shape& shape = data.shape();
    Shape order = all_axes(shape);
    const auto kept = [&](Index axis) { return !reduced[static_cast<std::size_t>(axis)]; };
    auto first = std::find_if_not(order.begin(), order.end(), kept);
    auto last = std::find_if(first, order.end(), kept);
    if (!std::all_of(last, order.end(), kept)) {
      first = std::stable_partition(order.begin(), order.end(), kept);
      last = order.end();
      View reordered(shape);
      reordered.permute(order);
      reordered.copy(data, copy_.emplace(data.type(), reordered.extents));
    }
    const auto product = [&](auto from, auto to) {
      return element_count(permuted({from, to}, shape));
    };
    view = {product(order.begin(), first), product(first, last), product(last, order.end())};
  }

  ArrayView data() const { return copy_ ? ArrayView(*copy_) : data_; }

  AxisSplit view{};

 private:
  ArrayView data_;
  std::optional<Array> copy_;
};

// out[line] = step(out[line], x, line) for each x of each line. The inner loop is across lines.
template <typename T, typename Wide, typename Step>
void accumulate(const AxisSplit& view, const T* in, Wide start, Wide* out, const Step& step) {
  const Index task = std::max(items_per_task(view.extent), std::min<Index>(view.inner, 64));
  for_each_block(view.lines(), task, [&](Index line, Index count) {
    std::fill_n(out + line, count, start);
    for (const Index end = line + count; line < end; line += count) {
      count = std::min(view.inner - line % view.inner, end - line);
      simd::run([=, x = in + view.line(line)]() mutable {
        for (Index k = 0; k < view.extent; ++k, x += view.inner) {
          for (Index i = 0; i < count; ++i) out[line + i] = step(out[line + i], x[i], line + i);
        }
      });
    }
  });
}

// For lines that are contiguous: combines `part(x, count, line)` of the pieces of each. A long line
// is cut, so that the threads share it.
template <typename Part, typename Combine>
void reduce_rows(const AxisSplit& view, const float* in, double* out, const Part& part,
                 const Combine& combine) {
  constexpr Index kPiece = 8 * kBlock;
  const Index pieces = std::max<Index>(1, ceil_div(view.extent, kPiece));
  std::vector<double> parts(static_cast<std::size_t>(pieces > 1 ? view.outer * pieces : 0));
  double* const results = pieces > 1 ? parts.data() : out;
  for_each_block(view.outer * pieces, items_per_task(view.extent), [&](Index first, Index count) {
    simd::run([=] {
      for (Index i = first; i < first + count; ++i) {
        const Index line = i / pieces, skipped = (i - line * pieces) * kPiece;
        results[i] =
            part(in + line * view.extent + skipped, std::min(kPiece, view.extent - skipped), line);
      }
    });
  });
  for (Index line = 0; pieces > 1 && line < view.outer; ++line, ++out) {
    const double* own = results + line * pieces;
    *out = std::accumulate(own + 1, own + pieces, *own, combine);
  }
}

template <typename Term>
void sum_floats(const AxisSplit& view, const float* in, double* out, Term term) {
  if (view.inner != 1) {
    const auto add = [=](double sum, float x, Index line) { return sum + term(x, line); };
    return accumulate(view, in, 0.0, out, add);
  }
  const auto sum = [=](const float* x, Index count, Index line) {
    using Type = decltype(term(*x, line));
    const auto element = [=](Index i) { return term(x[i], line); };
    if constexpr (std::is_same_v<Type, float>) return simd::sum(count, element);
    return static_cast<double>(simd::reduce(count, Type{0}, element, std::plus()));
  };
  reduce_rows(view, in, out, sum, std::plus());
}

// The greatest or the least of each line, or a NaN if it has one.
template <typename Beats>
void extreme_floats(const AxisSplit& view, const float* in, double* out, Beats beats) {
  const auto pick = [=](auto a, auto x) { return beats(x, a) || std::isnan(x) ? x : a; };
  const auto extreme = [=](const float* x, Index count, Index /*line*/) {
    return simd::reduce(count, *x, [=](Index i) { return x[i]; }, pick);
  };
  reduce_rows(view, in, out, extreme, pick);
}

void average(const AxisSplit& view, const float* in, double* out) {
  sum_floats(view, in, out, [](float x, Index /*line*/) { return x; });
  for (Index i = 0; i < view.lines(); ++i) out[i] /= static_cast<double>(view.extent);
}

// The reductions that also support integers.
template <typename T, typename Wide>
void reduce_exactly(Summary function, const AxisSplit& view, const T* in, Wide* out) {
  using Limits = std::numeric_limits<Wide>;
  // Unsigned, so that integer overflow wraps around.
  using Ring = std::conditional_t<std::is_integral_v<T>, std::uint64_t, double>;
  const auto with = [&](Wide start, auto step) {
    accumulate(view, in, start, out,
               [&](Wide a, Wide x, Index /*line*/) { return static_cast<Wide>(step(a, x)); });
  };
  const auto is_nan = [](Wide x) { return std::isnan(static_cast<double>(x)); };
  const Wide highest = Limits::has_infinity ? Limits::infinity() : Limits::max();
  const Wide lowest = Limits::has_infinity ? -highest : Limits::lowest();
  if (function == kProduct) return with(1, [](Wide a, Wide x) { return Ring(a) * Ring(x); });
  if (function == kNanProduct)
    return with(1, [&](Wide a, Wide x) { return is_nan(x) ? Ring(a) : Ring(a) * Ring(x); });
  if (function == kAll) return with(1, [](Wide a, Wide x) { return a != 0 && x != 0; });
  if (function == kAny) return with(0, [](Wide a, Wide x) { return a != 0 || x != 0; });
  if (function == kGreatest) {
    return with(lowest, [&](Wide a, Wide x) { return x > a || is_nan(x) ? x : a; });
  }
  if (function == kLeast) {
    return with(highest, [&](Wide a, Wide x) { return x < a || is_nan(x) ? x : a; });
  }
  with(0, [&](Wide a, Wide x) { return is_nan(x) ? Ring(a) : Ring(a) + Ring(x); });
}

class Reduction final : public Operator {
 public:
  Reduction(Attributes& attributes, Summary function, bool numpy)
      : function_(function),
        numpy_(numpy),
        axes_(attributes.integers(function == kMoments ? "axes" : "axis")),
        keeps_(attributes.boolean("keepdims").value_or(false)),
        excludes_(attributes.boolean("exclude").value_or(false)),
        type_(attributes.dtype(function == kNorm2 ? "out_dtype" : "dtype")),
        lost_(attributes.integer("ddof").value_or(0)) {
    attributes.choice("initial", {"None"});
    if (!numpy && axes_ && axes_->empty()) axes_.reset();
    if (function != kNorm2) return;
    if (attributes.choice("ord", {"1", "2"}) == "1") function_ = kNorm1;
  }

  std::size_t output_count() const override { return function_ == kMoments ? 2 : 1; }

  DTypes infer_types(const DTypes& inputs) const override {
    if (function_ == kAll || function_ == kAny) return {DType::kBool};
    DType type = inputs[0];
    if (function_ == kMean || function_ >= kNorm1) {
      if (!numpy_) require_float(type);
      type = is_float(type) ? type : DType::kFloat32;
    } else if (type == DType::kBool && function_ != kGreatest && function_ != kLeast) {
      type = DType::kInt64;
    }
    if (type_ && is_float(type)) require_float(*type_);
    DTypes outputs(output_count(), type_.value_or(type));
    return outputs;
  }

  Shapes infer_shapes(Shapes& inputs) const override {
    const std::vector<bool> gone = reduced(inputs[0]);
    Shape out;
    for (std::size_t axis = 0; axis < gone.size(); ++axis) {
      if (!gone[axis] || keeps_) out.push_back(gone[axis] ? 1 : inputs[0][axis]);
      if (gone[axis] && inputs[0][axis] == 0 && (function_ == kGreatest || function_ == kLeast)) {
        refuse("an empty axis has no extreme");
      }
    }
    Shapes outputs(output_count(), with_an_axis(out, numpy_));
    return outputs;
  }

  // Without keepdims, the axes that are left must be in the same order in both layouts.
  OperatorPointer channels_last(const Shape& data) const override {
    const std::vector<bool> gone = reduced(data);
    const bool pools = std::find(gone.begin() + 2, gone.end(), false) == gone.end();
    if (function_ == kMoments || !(pools || gone[1])) return nullptr;
    auto turned = std::make_shared<Reduction>(*this);
    Shape axes;
    for (const Index axis : all_axes(data)) {
      if (gone[static_cast<std::size_t>(axis)]) axes.push_back(axis_with_channels_last(axis, data));
    }
    turned->axes_ = axes;
    turned->excludes_ = false;
    return turned;
  }

  void forward(const Forward& call) const override {
    const ReductionView lines(call.inputs[0], reduced(call.inputs[0].shape()));
    if (!is_float(call.inputs[0].type()) && function_ != kMean && function_ < kNorm1) {
      return write_as<Index>(call.outputs[0], [&](Index* out) {
        reduce_exactly(function_, lines.view, ElementsAs<Index>(lines.data()).data(), out);
      });
    }
    write_as<double>(call.outputs.back(), [&](double* out) {
      reduce(lines.view, ElementsAs<float>(lines.data()).data(), out, call);
    });
  }

 private:
  std::vector<bool> reduced(const Shape& data) const {
    std::vector<bool> gone(data.size(), !axes_ || excludes_);
    for (const Index axis : axes_.value_or(Shape())) gone[axis_of(axis, data)] = !excludes_;
    return gone;
  }

  void reduce(const AxisSplit& view, const float* in, double* out, const Forward& call) const {
    if (function_ == kMean) return average(view, in, out);
    if (function_ == kSum) return sum_floats(view, in, out, [](float x, Index) { return x; });
    if (function_ == kNanSum)
      return sum_floats(view, in, out,
                        [](float x, Index /*line*/) { return std::isnan(x) ? 0 : x; });
    if (function_ == kGreatest && view.inner == 1)
      return extreme_floats(view, in, out, std::greater());
    if (function_ == kLeast && view.inner == 1) return extreme_floats(view, in, out, std::less());
    if (function_ == kAll || function_ == kAny) {
      sum_floats(view, in, out, [](float x, Index /*line*/) { return x != 0 ? 1.0F : 0.0F; });
      const double least = function_ == kAll ? static_cast<double>(view.extent) : 1;
      for (Index i = 0; i < view.lines(); ++i) out[i] = out[i] >= least ? 1 : 0;
      return;
    }
    if (function_ < kNorm1) return reduce_exactly(function_, view, in, out);
    if (function_ == kNorm1) {
      return sum_floats(view, in, out, [](float x, Index /*line*/) { return std::fabs(x); });
    }
    std::vector<double> centres(static_cast<std::size_t>(view.lines()));
    if (function_ != kNorm2) average(view, in, centres.data());
    if (function_ == kMoments) convert({centres, {view.lines()}}, call.outputs[0]);
    // In double, where no square overflows.
    sum_floats(view, in, out, [centre = centres.data()](float x, Index line) {
      return (x - centre[line]) * (x - centre[line]);
    });
    for (Index i = 0; i < view.lines(); ++i) {
      if (function_ != kNorm2) out[i] /= static_cast<double>(view.extent - lost_);
      if (function_ == kNorm2 || function_ == kDeviation) out[i] = std::sqrt(out[i]);
    }
  }

  Summary function_;
  bool numpy_;
  std::optional<Shape> axes_;
  bool keeps_;
  bool excludes_;
  std::optional<DType> type_;
  Index lost_;  ///< ddof: the delta degrees of freedom.
};

class CumulativeSum final : public Operator {
 public:
  explicit CumulativeSum(Attributes& attributes)
      : axis_(attributes.integer("axis")), type_(attributes.dtype("dtype")) {}

  DTypes infer_types(const DTypes& inputs) const override {
    return {type_.value_or(inputs[0] == DType::kBool ? DType::kInt64 : inputs[0])};
  }

  Shapes infer_shapes(Shapes& inputs) const override {
    if (axis_) axis_of(*axis_, inputs[0]);
    return {axis_ ? inputs[0] : Shape{element_count(inputs[0])}};
  }

  void forward(const Forward& call) const override {
    const ArrayTarget& out = call.outputs[0];
    const AxisSplit view = split_at_axis("cumsum", axis_.value_or(0), out.shape());
    with_element(out.type(), [&](auto zero) {
      using T = decltype(zero);
      using Ring = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
      write_as<T>(out, [&](T* sums) {
        convert(call.inputs[0], {sums, out.shape()});
        const Index size = view.extent * view.inner;
        for_each_block(view.outer, items_per_task(size), [&](Index first, Index count) {
          for (T* own = sums + first * size; own != sums + (first + count) * size; own += size) {
            for (Index i = view.inner; i < size; ++i)
              own[i] = static_cast<T>(Ring(own[i]) + Ring(own[i - view.inner]));
          }
        });
      });
    });
  }

 private:
  std::optional<Index> axis_;
  std::optional<DType> type_;
};

}  // namespace

void add_reductions(Catalogue& catalogue) {
  for (const auto& [name, function] : {std::pair("sum", kSum),
                                       {"nansum", kNanSum},
                                       {"mean", kMean},
                                       {"prod", kProduct},
                                       {"nanprod", kNanProduct},
                                       {"max", kGreatest},
                                       {"min", kLeast},
                                       {"norm", kNorm2},
                                       {"moments", kMoments}}) {
    catalogue.add<Reduction>(name, function, false);
  }
  for (const auto& [name, function] : {std::pair("_np_sum", kSum),
                                       {"_npi_mean", kMean},
                                       {"_np_prod", kProduct},
                                       {"_np_max", kGreatest},
                                       {"_np_min", kLeast},
                                       {"_np_all", kAll},
                                       {"_np_any", kAny},
                                       {"_npi_var", kVariance},
                                       {"_npi_std", kDeviation}}) {
    catalogue.add<Reduction>(name, function, true);
  }
  catalogue.add<CumulativeSum>({"_np_cumsum", "cumsum"});
}

}  // namespace mxnet::core
