// Concatenation and stacking.
#include <algorithm>

#include "kernels/common/strided.h"
#include "mxnet_core/rearrange.h"
#include "operators/catalogue.h"

namespace mxnet::core {
namespace {

enum class JoinKind {
  kConcat,
  kNumpy,  ///< np.concatenate, which flattens its inputs if the axis is None.
  kStack,  ///< Along a new axis.
  // NumPy's hstack, vstack, column_stack and dstack, which first add any axes that an input lacks.
  kBeside,
  kBelow,
  kColumns,
  kBehind,
};

class JoinOperator final : public Operator {
 public:
  JoinOperator(Attributes& attributes, JoinKind joint)
      : joint_(joint),
        count_(attributes.input_count()),
        flattens_(joint == JoinKind::kNumpy && attributes.is_none("axis")),
        axis_(joint == JoinKind::kConcat   ? attributes.integer("dim").value_or(1)
              : joint == JoinKind::kBehind ? 2
              : joint == JoinKind::kBeside || joint == JoinKind::kColumns
                  ? 1
                  : attributes.integer("axis").value_or(0)) {}

  std::size_t input_count() const override { return count_; }
  bool differentiable() const override { return joint_ == JoinKind::kConcat; }

  Role role() const override {
    return joint_ >= JoinKind::kStack || flattens_ ? Role() : role::Concat{axis_};
  }

  DTypes infer_types(const DTypes& inputs) const override { return {common_type(inputs)}; }

  Shapes infer_shapes(Shapes& inputs) const override {
    Shapes parts;
    for (const Shape& part : inputs) parts.push_back(as_part(part));
    return {concat_shape(axis_in(parts[0]), parts)};
  }

  void forward(const Forward& call) const override {
    const ArrayTarget& out = call.outputs[0];
    if (is_float(out.type())) {
      std::vector<Input> parts;
      parts.reserve(count_);
      for (const ArrayView& part : call.inputs)
        parts.emplace_back(part.data(), as_part(part.shape()));
      return concat_forward(axis_in(out.shape()), parts, out);
    }
    if (out.size() == 0) return;
    const Index rows = extent_of(out.shape(), 0, axis_of(axis_in(out.shape()), out.shape()));
    char* to = bytes_of(out);
    for (Index row = 0; row < rows; ++row) {
      for (const ArrayView& part : call.inputs) {
        const Index width = part.bytes() / rows;
        to = std::copy_n(bytes_of(part) + row * width, width, to);
      }
    }
  }

  void backward(const Backward& call) const override {
    if (!differentiable()) return Operator::backward(call);
    std::vector<Output> parts;
    parts.reserve(count_);
    for (const ArrayTarget& part : call.grad_inputs) parts.push_back(part.floats());
    concat_backward(axis_, call.grad_outputs[0], parts);
  }

 private:
  Index axis_in(const Shape& part) const {
    return joint_ == JoinKind::kBeside && part.size() == 1 ? 0 : axis_;
  }

  Shape as_part(Shape shape) const {
    if (flattens_) return {element_count(shape)};
    if (joint_ < JoinKind::kStack) return shape;
    if (joint_ == JoinKind::kStack) return with_axis(std::move(shape), axis_);
    if (shape.empty()) shape = {1};
    if (shape.size() == 1 && joint_ != JoinKind::kBeside)
      shape = with_axis(shape, joint_ == JoinKind::kColumns ? 1 : 0);
    return shape.size() == 2 && joint_ == JoinKind::kBehind ? with_axis(shape, 2) : shape;
  }

  JoinKind joint_;
  std::size_t count_;
  bool flattens_;
  Index axis_;
};

}  // namespace

void add_joining(Catalogue& catalogue) {
  catalogue.add<JoinOperator>({"Concat", "concat", "_rnn_param_concat"}, JoinKind::kConcat);
  catalogue.add<JoinOperator>("_npi_concatenate", JoinKind::kNumpy);
  catalogue.add<JoinOperator>({"stack", "_npi_stack"}, JoinKind::kStack);
  catalogue.add<JoinOperator>("_npi_hstack", JoinKind::kBeside);
  catalogue.add<JoinOperator>("_npi_vstack", JoinKind::kBelow);
  catalogue.add<JoinOperator>("_npi_column_stack", JoinKind::kColumns);
  catalogue.add<JoinOperator>("_npi_dstack", JoinKind::kBehind);
}

}  // namespace mxnet::core
