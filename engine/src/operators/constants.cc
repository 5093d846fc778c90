// Operators that read no tensor data. Constant folding computes them before any call.
#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/eltwise/special.h"
#include "operators/defined.h"

namespace mxnet::core {
namespace {

class Constant : public Operator {
 public:
  explicit Constant(Attributes& attributes) : type_(read_type(attributes)) {}

  std::size_t input_count() const override { return 0; }
  DTypes infer_types(const DTypes& /*inputs*/) const override { return {type_}; }

 private:
  DType type_;
};

// An extent may be inferred from a reader, like the batch size of an RNN's initial state.
class FullOperator final : public Constant {
 public:
  FullOperator(Attributes& attributes, std::optional<double> value, bool numpy)
      : Constant(attributes),
        value_(value ? *value : required("value", attributes.real("value"))),
        shape_(attributes.integers("shape").value_or(Shape{kAnyRank})) {
    if (numpy || attributes.numpy_shapes()) return;
    if (shape_.empty()) shape_ = {kAnyRank};
    std::replace(shape_.begin(), shape_.end(), Index{0}, kUnknown);
  }

  Shapes infer_shapes(Shapes& /*inputs*/) const override { return {shape_}; }
  void forward(const Forward& call) const override { fill(call.outputs[0], value_); }

 private:
  double value_;
  Shape shape_;
};

struct Progression {
  explicit Progression(Attributes& attributes)
      : start(attributes.real("start").value_or(0)),
        step(attributes.real("step").value_or(1)),
        repeat(attributes.positive("repeat").value_or(1)) {}

  void write(const ArrayTarget& out) const {
    // As in MXNet, start and step are truncated for integer types.
    const bool whole = !is_float(out.type());
    const double first = whole ? std::trunc(start) : start, by = whole ? std::trunc(step) : step;
    write_as<double>(out, [&](double* values) {
      for (Index i = 0; i < out.size(); ++i) {
        const Index steps = i / repeat;
        values[i] = first + static_cast<double>(steps) * by;
      }
    });
  }

  double start;
  double step;
  Index repeat;
};

class RangeOperator final : public Constant {
 public:
  explicit RangeOperator(Attributes& attributes) : Constant(attributes), range_(attributes) {
    const std::optional<double> stop = attributes.real("stop");
    if (attributes.boolean("infer_range").value_or(false) && !stop) return;
    const double end = stop.value_or(range_.start);
    if (!stop) range_.start = 0;
    const double steps = std::ceil((end - range_.start) / range_.step);
    if (!(std::fabs(steps) < 0x1p31)) refuse("start, stop and step give too many elements");
    count_ = std::max<Index>(0, truncated(steps)) * range_.repeat;
  }

  Shapes infer_shapes(Shapes& /*inputs*/) const override { return {{count_}}; }
  void forward(const Forward& call) const override { range_.write(call.outputs[0]); }

 private:
  Progression range_;
  Index count_ = kUnknown;
};

class LinspaceOperator final : public Constant {
 public:
  LinspaceOperator(Attributes& attributes, bool of_exponents)
      : Constant(attributes),
        base_(of_exponents ? std::optional(attributes.real("base").value_or(10)) : std::nullopt),
        start_(required("start", attributes.real("start"))),
        stop_(required("stop", attributes.real("stop"))),
        count_(required("num", attributes.positive("num"))),
        steps_(attributes.boolean("endpoint").value_or(true) ? count_ - 1 : count_) {}

  Shapes infer_shapes(Shapes& /*inputs*/) const override { return {{count_}}; }

  void forward(const Forward& call) const override {
    const double step = (stop_ - start_) / static_cast<double>(std::max<Index>(steps_, 1));
    write_as<double>(call.outputs[0], [&](double* out) {
      for (Index i = 0; i < count_; ++i) {
        out[i] = start_ + static_cast<double>(i) * step;
        if (base_) out[i] = std::pow(*base_, out[i]);
      }
    });
  }

 private:
  std::optional<double> base_;
  double start_;
  double stop_;
  Index count_;
  Index steps_;
};

class EyeOperator final : public Constant {
 public:
  explicit EyeOperator(Attributes& attributes)
      : Constant(attributes),
        rows_(required("N", attributes.positive("N"))),
        columns_(attributes.integer("M").value_or(0)),
        shift_(attributes.integer("k").value_or(0)) {
    if (columns_ <= 0) columns_ = rows_;
  }

  Shapes infer_shapes(Shapes& /*inputs*/) const override { return {{rows_, columns_}}; }

  void forward(const Forward& call) const override {
    write_as<float>(call.outputs[0], [&](float* out) {
      for (Index i = 0; i < rows_ * columns_; ++i) {
        out[i] = i % columns_ - i / columns_ == shift_ ? 1.0F : 0.0F;
      }
    });
  }

 private:
  Index rows_;
  Index columns_;
  Index shift_;
};

class ShapeOnlyOperator : public TypeKeeping {
 public:
  bool reads(std::size_t /*input*/) const override { return false; }
};

class FullLikeOperator final : public ShapeOnlyOperator {
 public:
  FullLikeOperator(Attributes& attributes, std::optional<double> value)
      : value_(value ? *value : required("fill_value", attributes.real("fill_value"))) {
    if (value) return;
    type_ = attributes.dtype("dtype");
    attributes.ignore({"ctx"});
  }

  DTypes infer_types(const DTypes& inputs) const override { return {type_.value_or(inputs[0])}; }
  void forward(const Forward& call) const override { fill(call.outputs[0], value_); }

 private:
  double value_;
  std::optional<DType> type_;
};

class RangeLikeOperator final : public ShapeOnlyOperator {
 public:
  explicit RangeLikeOperator(Attributes& attributes)
      : range_(attributes), axis_(attributes.integer("axis")) {
    attributes.ignore({"ctx"});
  }

  Shapes infer_shapes(Shapes& inputs) const override {
    return {axis_ ? Shape{inputs[0][axis_of(*axis_, inputs[0])]} : inputs[0]};
  }

  void forward(const Forward& call) const override { range_.write(call.outputs[0]); }

 private:
  Progression range_;
  std::optional<Index> axis_;
};

// shape_array and size_array.
class ExtentsOperator final : public ShapeOnlyOperator {
 public:
  ExtentsOperator(Attributes& /*attributes*/, bool product) : product_(product) {}

  DTypes infer_types(const DTypes& /*inputs*/) const override { return {DType::kInt64}; }

  Shapes infer_shapes(Shapes& inputs) const override {
    return {{product_ ? 1 : static_cast<Index>(inputs[0].size())}};
  }

  void forward(const Forward& call) const override {
    const Shape values = product_ ? Shape{call.inputs[0].size()} : call.inputs[0].shape();
    std::copy(values.begin(), values.end(), call.outputs[0].data<Index>());
  }

 private:
  bool product_;
};

// A sum of cosines with these coefficients.
Definition window(Attributes& attributes, std::array<double, 3> terms) {
  const Index count = std::max<Index>(0, required("M", attributes.integer("M")));
  return {0, always({read_type(attributes)}), [=](Shapes& /*none*/) { return Shapes{{count}}; },
          [=](const Forward& call) {
            write_as<double>(call.outputs[0], [&](double* out) {
              for (Index i = 0; i < count; ++i) {
                const double angle =
                    count == 1 ? kPi
                               : 2 * kPi * static_cast<double>(i) / static_cast<double>(count - 1);
                out[i] = terms[0] - terms[1] * std::cos(angle) + terms[2] * std::cos(2 * angle);
              }
            });
          }};
}

std::unique_ptr<Operator> make_identity(Attributes& attributes) {
  const Index side = required("shape", attributes.pair("shape"))[0];
  Attributes own({{"N", std::to_string(side)}, {"dtype", name_of(read_type(attributes))}});
  return std::make_unique<EyeOperator>(own);
}

}  // namespace

void add_constants(Catalogue& catalogue) {
  catalogue.add<FullOperator>({"_zeros", "_zeros_without_dtype"}, 0.0, false);
  catalogue.add<FullOperator>("_ones", 1.0, false);
  catalogue.add<FullOperator>("_full", std::nullopt, false);
  catalogue.add<FullOperator>("_npi_zeros", 0.0, true);
  catalogue.add<FullOperator>("_npi_ones", 1.0, true);
  catalogue.add<RangeOperator>({"_arange", "_npi_arange"});
  catalogue.add<LinspaceOperator>("_linspace", false);
  catalogue.add<LinspaceOperator>("_npi_logspace", true);
  catalogue.add("_npi_identity", make_identity);
  define(catalogue, "_npi_hanning", [](Attributes& given) { return window(given, {0.5, 0.5, 0}); });
  define(catalogue, "_npi_hamming",
         [](Attributes& given) { return window(given, {0.54, 0.46, 0}); });
  define(catalogue, "_npi_blackman",
         [](Attributes& given) { return window(given, {0.42, 0.5, 0.08}); });
  catalogue.add<EyeOperator>({"_eye", "_npi_eye"});
  catalogue.add<FullLikeOperator>("zeros_like", 0.0);
  catalogue.add<FullLikeOperator>("ones_like", 1.0);
  catalogue.add<FullLikeOperator>("_npi_full_like", std::nullopt);
  catalogue.add<RangeLikeOperator>("_contrib_arange_like");
  catalogue.add<ExtentsOperator>("shape_array", false);
  catalogue.add<ExtentsOperator>("size_array", true);
}

}  // namespace mxnet::core
