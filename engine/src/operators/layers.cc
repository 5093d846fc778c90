// The operators whose inputs are data, weight and, unless no_bias is set, bias.
#include "mxnet_core/convolution.h"
#include "mxnet_core/deconvolution.h"
#include "mxnet_core/fully_connected.h"
#include "operators/catalogue.h"

namespace mxnet::core {
namespace {

class Layer : public Differentiable {
 public:
  std::size_t input_count() const override { return has_bias_ ? 3 : 2; }
  bool is_weight(std::size_t input) const override { return input > 0; }
  bool completes() const override { return true; }

 protected:
  explicit Layer(Attributes& attributes, bool no_bias = false)
      : has_bias_(!attributes.boolean("no_bias").value_or(no_bias)) {}

  // The pass `fold_norms` may give a bias to a layer that had none.
  static void complete_parameters(Shapes& inputs, const Shape& weight, Index channels) {
    complete("weight", inputs[1], weight);
    if (inputs.size() > 2) complete("bias", inputs[2], {channels});
  }

  static std::optional<Input> bias(const Forward& call) { return if_present(call.inputs, 2); }

  static LayerGradients gradients(const Backward& call) {
    const std::vector<ArrayTarget>& grads = call.grad_inputs;
    return {if_present(grads, 0), if_present(grads, 1), if_present(grads, 2)};
  }

 private:
  bool has_bias_;
};

class FullyConnectedOperator final : public Layer {
 public:
  explicit FullyConnectedOperator(Attributes& attributes)
      : Layer(attributes), units_(required("num_hidden", attributes.positive("num_hidden"))) {
    param_.flatten = attributes.boolean("flatten").value_or(param_.flatten);
  }

  Role role() const override { return param_; }

  Shapes infer_shapes(Shapes& inputs) const override {
    complete_parameters(inputs, fully_connected_weight_shape(param_, inputs[0], units_), units_);
    return {fully_connected_output_shape(param_, inputs[0], inputs[1])};
  }

  void forward(const Forward& call) const override {
    fully_connected_forward(param_, call.inputs[0], call.inputs[1], bias(call), call.outputs[0]);
  }

  void backward(const Backward& call) const override {
    fully_connected_backward(param_, call.grad_outputs[0], call.inputs[0], call.inputs[1],
                             gradients(call));
  }

 private:
  FullyConnectedParam param_;
  Index units_;
};

// What Convolution and Deconvolution both take.
struct Filters {
  explicit Filters(Attributes& attributes)
      : kernel(required("kernel", attributes.integers("kernel"))),
        count(required("num_filter", attributes.positive("num_filter"))),
        param{attributes.integers("stride").value_or(Shape()),
              attributes.integers("dilate").value_or(Shape()),
              attributes.integers("pad").value_or(Shape()),
              attributes.positive("num_group").value_or(1)} {
    const std::size_t axes = kernel.size();
    attributes.choice("layout", {axes == 1 ? "NCW" : axes == 2 ? "NCHW" : "NCDHW"});
    attributes.ignore({"workspace", "cudnn_tune", "cudnn_off"});
  }

  Shape kernel;
  Index count;
  ConvolutionParam param;
};

class ConvolutionOperator final : public Layer {
 public:
  explicit ConvolutionOperator(Attributes& attributes) : Layer(attributes), filters_(attributes) {}

  Role role() const override { return filters_.param; }

  Shapes infer_shapes(Shapes& inputs) const override {
    const auto& [kernel, count, param] = filters_;
    complete_parameters(inputs, convolution_weight_shape(param, inputs[0], count, kernel), count);
    return {convolution_output_shape(param, inputs[0], inputs[1])};
  }

  void forward(const Forward& call) const override {
    convolution_forward(filters_.param, call.inputs[0], call.inputs[1], bias(call),
                        call.outputs[0]);
  }

  void backward(const Backward& call) const override {
    convolution_backward(filters_.param, call.grad_outputs[0], call.inputs[0], call.inputs[1],
                         gradients(call));
  }

 private:
  Filters filters_;
};

class DeconvolutionOperator final : public Layer {
 public:
  explicit DeconvolutionOperator(Attributes& attributes)
      : Layer(attributes, /*no_bias=*/true),
        filters_(attributes),
        param_{filters_.param, attributes.integers("adj").value_or(Shape()),
               attributes.integers("target_shape").value_or(Shape())} {}

  Role role() const override { return param_; }

  Shapes infer_shapes(Shapes& inputs) const override {
    const Index count = filters_.count;
    complete_parameters(
        inputs, deconvolution_weight_shape(param_, inputs[0], count, filters_.kernel), count);
    return {deconvolution_output_shape(param_, inputs[0], inputs[1])};
  }

  void forward(const Forward& call) const override {
    deconvolution_forward(param_, call.inputs[0], call.inputs[1], bias(call), call.outputs[0]);
  }

  void backward(const Backward& call) const override {
    deconvolution_backward(param_, call.grad_outputs[0], call.inputs[0], call.inputs[1],
                           gradients(call));
  }

 private:
  Filters filters_;
  DeconvolutionParam param_;
};

}  // namespace

void add_layers(Catalogue& catalogue) {
  catalogue.add<ConvolutionOperator>("Convolution");
  catalogue.add<DeconvolutionOperator>("Deconvolution");
  catalogue.add<FullyConnectedOperator>("FullyConnected");
}

}  // namespace mxnet::core
