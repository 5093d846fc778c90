// Concatenation and stacking.
#include <algorithm>

#include "kernels/common/strided.h"
#include "mxnet_core/rearrange.h"
#include "operators/catalogue.h"

namespace mxnet::core {
namespace {

enum class Joint {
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
  JoinOperator(Attributes& attributes, Joint joint)
      : joint_(joint),
        count_(attributes.input_count()),
        flattens_(joint == Joint::kNumpy && attributes.is_none("axis")),
        axis_(joint == Joint::kConcat   ? attributes.integer("dim").value_or(1)
              : joint == Joint::kBehind ? 2
              : joint == Joint::kBeside || joint == Joint::kColumns
                  ? 1
                  : attributes.integer("axis").value_or(0)) {}

  std::size_t input_count() const override { return count_; }
  bool differentiable() const override { return joint_ == Joint::kConcat; }

  Role role() const override {
    return joint_ >= Joint::kStack || flattens_ ? Role() : role::Concat{axis_};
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
    return joint_ == Joint::kBeside && part.size() == 1 ? 0 : axis_;
  }

  Shape as_part(Shape shape) const {
    if (flattens_) return {element_count(shape)};
    if (joint_ < Joint::kStack) return shape;
    if (joint_ == Joint::kStack) return with_axis(std::move(shape), axis_);
    if (shape.empty()) shape = {1};
    if (shape.size() == 1 && joint_ != Joint::kBeside)
      shape = with_axis(shape, joint_ == Joint::kColumns ? 1 : 0);
    return shape.size() == 2 && joint_ == Joint::kBehind ? with_axis(shape, 2) : shape;
  }

  Joint joint_;
  std::size_t count_;
  bool flattens_;
  Index axis_;
};

}  // namespace

void add_joining(Catalogue& catalogue) {
  catalogue.add<JoinOperator>({"Concat", "concat", "_rnn_param_concat"}, Joint::kConcat);
  catalogue.add<JoinOperator>("_npi_concatenate", Joint::kNumpy);
  catalogue.add<JoinOperator>({"stack", "_npi_stack"}, Joint::kStack);
  catalogue.add<JoinOperator>("_npi_hstack", Joint::kBeside);
  catalogue.add<JoinOperator>("_npi_vstack", Joint::kBelow);
  catalogue.add<JoinOperator>("_npi_column_stack", Joint::kColumns);
  catalogue.add<JoinOperator>("_npi_dstack", Joint::kBehind);
}

}  // namespace mxnet::core
