#include "mxnet_core/pooling.h"

#include "operator.h"

namespace mxnet::core::extension {
namespace {

class PoolingOperator final : public Operator {
 public:
  explicit PoolingOperator(Attributes& attributes)
      : layout_(attributes.choice("layout", {"NCW", "NCHW", "NCDHW", "NWC", "NHWC", "NDHWC"})) {
    using P = PoolingParam;
    param_.type =
        attributes
            .choice<P::Type>(
                "pool_type",
                {{"max", P::kMax}, {"avg", P::kAverage}, {"sum", P::kSum}, {"lp", P::kLp}})
            .value_or(P::kMax);
    param_.convention =
        attributes
            .choice<P::Convention>("pooling_convention",
                                   {{"valid", P::kValid}, {"full", P::kFull}, {"same", P::kSame}})
            .value_or(P::kValid);
    param_.kernel = attributes.integers("kernel").value_or(Shape());
    param_.stride = attributes.integers("stride").value_or(Shape());
    param_.pad = attributes.integers("pad").value_or(Shape());
    param_.global = attributes.boolean("global_pool").value_or(false);
    param_.count_include_pad = attributes.boolean("count_include_pad").value_or(true);
    param_.channels_last = layout_ && layout_->back() == 'C';
    if (param_.type == P::kLp) param_.p = required("p_value", attributes.integer("p_value"));
    attributes.ignore({"cudnn_off", "p_value"});
  }

  Role role() const override { return param_; }

  std::vector<Shape> infer_shapes(std::vector<Shape>& inputs) const override {
    if (layout_ && layout_->size() != inputs[0].size()) {
      throw std::invalid_argument("layout=" + *layout_ + " does not fit data of shape " +
                                  to_string(inputs[0]));
    }
    return {pooling_shape(param_, inputs[0])};
  }

  void forward(const Forward& call) override {
    pooling_forward(param_, call.inputs[0], call.outputs[0]);
  }

  void backward(const Backward& call) override {
    pooling_backward(param_, call.grad_outputs[0], call.inputs[0], call.outputs[0],
                     call.grad_inputs[0]);
  }

 private:
  PoolingParam param_;
  std::optional<std::string> layout_;
};

}  // namespace

void add_pooling(Catalogue& catalogue) { catalogue.add<PoolingOperator>("Pooling"); }

}  // namespace mxnet::core::extension
