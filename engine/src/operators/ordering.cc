// argmax, argmin, topk, sort and argsort.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/parallel.h"
#include "kernels/common/strided.h"
#include "operators/catalogue.h"

namespace mxnet::core {
namespace {

template <typename T>
bool is_nan(T value) {
  return std::isnan(static_cast<double>(value));
}

Shape flattened_unless(const std::optional<Index>& axis, const Shape& data) {
  return axis ? data : Shape{element_count(data)};
}

// argmax and argmin. The first NaN wins, and otherwise the first of equals.
class ExtremeOperator final : public Operator {
 public:
  ExtremeOperator(Attributes& attributes, bool largest, bool numpy,
                  std::optional<Index> axis = std::nullopt)
      : largest_(largest),
        numpy_(numpy),
        axis_(axis ? axis : attributes.integer("axis")),
        keeps_(attributes.boolean("keepdims").value_or(false)) {}

  DTypes infer_types(const DTypes& in) const override { return {numpy_ ? DType::kInt64 : in[0]}; }

  Shapes infer_shapes(Shapes& inputs) const override {
    Shape shape = flattened_unless(axis_, inputs[0]);
    const std::size_t axis = axis_of(axis_.value_or(0), shape);
    if (shape[axis] == 0) refuse("an empty axis has no extreme");
    shape[axis] = 1;
    if (!keeps_) return {with_an_axis(without(shape, axis), numpy_)};
    shape.resize(inputs[0].size(), 1);
    return {shape};
  }

  void forward(const Forward& call) const override {
    const ArrayView& data = call.inputs[0];
    const AxisSplit view =
        split_at_axis("argmax", axis_.value_or(0), flattened_unless(axis_, data.shape()));
    with_element(data.type(), [&](auto zero) {
      const ElementsAs<decltype(zero)> in(data);
      write_as<Index>(call.outputs[0], [&](Index* out) {
        for_each_block(view.lines(), items_per_task(view.extent), [&](Index first, Index count) {
          for (Index i = first; i < first + count; ++i)
            out[i] = find(in.data() + view.line(i), view);
        });
      });
    });
  }

 private:
  template <typename T>
  Index find(const T* line, const AxisSplit& view) const {
    Index place = 0;
    T best = line[0];
    for (Index i = 1; i < view.extent && !is_nan(best); ++i) {
      const T x = line[i * view.inner];
      if (largest_ ? x <= best : x >= best) continue;
      best = x;
      place = i;
    }
    return place;
  }

  bool largest_;
  bool numpy_;
  std::optional<Index> axis_;
  bool keeps_;
};

enum Returned { kValues, kIndices, kBoth, kMarks };

// topk, and sort and argsort, which take all elements.
class TopOperator final : public Operator {
 public:
  TopOperator(Attributes& attributes, std::optional<Returned> of_all) {
    if (!attributes.is_none("axis")) axis_ = -1;
    if (const auto axis = attributes.integer("axis")) axis_ = axis;
    ascends_ = attributes.boolean("is_ascend").value_or(of_all.has_value());
    type_ = attributes.dtype("dtype").value_or(type_);
    result_ = of_all.value_or(kIndices);
    if (of_all) return;
    count_ = attributes.integer("k").value_or(1);
    result_ =
        attributes
            .choice<Returned>(
                "ret_typ",
                {{"value", kValues}, {"indices", kIndices}, {"both", kBoth}, {"mask", kMarks}})
            .value_or(kIndices);
  }

  std::size_t output_count() const override { return result_ == kBoth ? 2 : 1; }

  DTypes infer_types(const DTypes& inputs) const override {
    if (result_ == kBoth) return {inputs[0], type_};
    return {result_ == kIndices ? type_ : inputs[0]};
  }

  Shapes infer_shapes(Shapes& inputs) const override {
    Shape shape = flattened_unless(axis_, inputs[0]);
    Index& extent = shape[axis_of(axis_.value_or(0), shape)];
    if (count_ > extent) refuse("k is more than the " + std::to_string(extent) + " elements");
    if (count_ > 0) extent = count_;
    Shapes outputs(output_count(), result_ == kMarks ? inputs[0] : shape);
    return outputs;
  }

  void forward(const Forward& call) const override {
    const ArrayView& data = call.inputs[0];
    const AxisSplit view =
        split_at_axis("topk", axis_.value_or(0), flattened_unless(axis_, data.shape()));
    const AxisSplit top{view.outer, count_ > 0 ? count_ : view.extent, view.inner};
    Shape places(static_cast<std::size_t>(top.lines() * top.extent));
    with_element(data.type(), [&](auto zero) {
      using T = decltype(zero);
      const ElementsAs<T> in(data);
      rank(in.data(), view, top, places.data());
      if (result_ == kIndices) return;
      write_as<T>(call.outputs[0], [&](T* out) {
        if (result_ == kMarks) std::fill_n(out, data.size(), zero);
        for (Index i = 0; i < top.lines() * top.extent; ++i) {
          const Index line = i / (top.extent * top.inner) * top.inner + i % top.inner;
          const Index source = view.line(line) + places.data()[i] * view.inner;
          result_ == kMarks ? out[source] = 1 : out[i] = in[source];
        }
      });
    });
    if (result_ != kIndices && result_ != kBoth) return;
    convert({places, call.outputs.back().shape()}, call.outputs.back());
  }

 private:
  template <typename T>
  void rank(const T* in, const AxisSplit& view, const AxisSplit& top, Index* places) const {
    for_each_block(view.lines(), items_per_task(8 * view.extent), [&](Index first, Index count) {
      Shape order(static_cast<std::size_t>(view.extent));
      for (Index line = first; line < first + count; ++line) {
        const T* x = in + view.line(line);
        // NaN sorts as the largest value, to keep a strict weak ordering.
        const auto before = [&](Index i, Index j) {
          const T a = x[(ascends_ ? i : j) * view.inner], b = x[(ascends_ ? j : i) * view.inner];
          return a < b || (is_nan(b) && !is_nan(a));
        };
        std::iota(order.begin(), order.end(), 0);
        // Chooses the algorithm as MXNet does, so that ties come out in the same order.
        top.extent * 8 > view.extent
            ? std::sort(order.begin(), order.end(), before)
            : std::partial_sort(order.begin(), order.begin() + top.extent, order.end(), before);
        for (Index i = 0; i < top.extent; ++i)
          places[top.line(line) + i * top.inner] = order.data()[i];
      }
    });
  }

  std::optional<Index> axis_;
  bool ascends_;
  DType type_ = DType::kFloat32;
  Returned result_;
  Index count_ = 0;  ///< All elements if it is not positive.
};

}  // namespace

void add_ordering(Catalogue& catalogue) {
  catalogue.add<ExtremeOperator>("argmax", true, false);
  catalogue.add<ExtremeOperator>("argmin", false, false);
  catalogue.add<ExtremeOperator>("_npi_argmax", true, true);
  catalogue.add<ExtremeOperator>("_npi_argmin", false, true);
  catalogue.add<ExtremeOperator>("argmax_channel", true, false, Index{1});
  catalogue.add<TopOperator>("topk", std::nullopt);
  catalogue.add<TopOperator>("sort", kValues);
  catalogue.add<TopOperator>("argsort", kIndices);
}

}  // namespace mxnet::core
