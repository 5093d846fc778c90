// The two operators of a quantized model. Both produce floats (fake quantization), so any operator
// may read their results. The plan decides where to store uint8 and to compute in int8.
#include <algorithm>
#include <cmath>

#include "kernels/gemm/panels.h"
#include "operators/catalogue.h"

namespace mxnet::core {
namespace {

// Rounds to uint8 and back. The attributes `step` and `zero` are the scale and the zero point.
class QuantizeOperator final : public Operator {
 public:
  explicit QuantizeOperator(Attributes& attributes) {
    const double step = required("step", attributes.real("step"));
    const Index zero = required("zero", attributes.integer("zero"));
    if (!(step >= 1e-37 && step <= 1e37) || zero < 0 || zero > 255)
      refuse("step must be from 1e-37 to 1e37, and zero from 0 to 255");
    quant_ = {static_cast<float>(step), static_cast<float>(zero)};
  }

  Role role() const override { return quant_; }

  void forward(const Forward& call) const override {
    const float* in = call.inputs[0].data();
    std::transform(in, in + call.inputs[0].size(), call.outputs[0].data(), [&](float x) {
      const float byte = std::clamp(std::rint(x / quant_.scale + quant_.zero_point), 0.0F, 255.0F);
      return (byte - quant_.zero_point) * quant_.scale;
    });
  }

 private:
  micro::QuantParams quant_ = {};
};

// Dequantizes symmetric int8 weights. The second input is 127 * scale, per tensor or per filter.
class WeightsOperator final : public Operator {
 public:
  explicit WeightsOperator(Attributes& /*none*/) {}

  std::size_t input_count() const override { return 2; }
  bool is_weight(std::size_t /*input*/) const override { return true; }

  DTypes infer_types(const DTypes& inputs) const override {
    if (inputs[0] != DType::kInt8)
      refuse(std::string("the weights are ") + name_of(inputs[0]) + ", expected int8");
    require_float(inputs[1]);
    return {inputs[1]};
  }

  Shapes infer_shapes(Shapes& inputs) const override {
    require_rank("the weights", inputs[0], 1, kMostAxes);
    if (inputs[1] != Shape{1}) complete("the sizes", inputs[1], {inputs[0][0]});
    return {inputs[0]};
  }

  void forward(const Forward& call) const override {
    const auto* in = call.inputs[0].data<std::int8_t>();
    const Index filters = call.inputs[1].size(), size = call.inputs[0].size() / filters;
    for (Index i = 0; i < filters; ++i, in += size) {
      std::transform(in, in + size, call.outputs[0].data() + i * size,
                     [largest = call.inputs[1].data()[i]](std::int8_t integer) {
                       return kernels::weight_of(integer, largest);
                     });
    }
  }
};

}  // namespace

void add_quantization(Catalogue& catalogue) {
  catalogue.add<QuantizeOperator>(kQuantizeOp);
  catalogue.add<WeightsOperator>(kWeightsOp);
}

}  // namespace mxnet::core
