#include "training/layers.h"

#include "kernels/common/weighted.h"
#include "kernels/conv/gradients.h"
#include "kernels/gemm/gemm.h"
#include "kernels/layers/select.h"

namespace mxnet::core::training {
namespace {

using kernels::for_one_run;
using kernels::Kernel;

// Its result is a matrix with a column for each filter.
class KernelLayer : public Differentiable {
 public:
  void forward(const Forward& call) const override {
    const std::vector<ArrayView>& in = call.inputs;
    run_once(kernel_, in[0].data(), in[1].data(), in.size() > 2 ? in[2].data() : nullptr,
             in[1].shape()[0], call.outputs[0].data());
  }

  void backward(const Backward& call) const override {
    const Input& grad = call.grad_outputs[0];
    const std::vector<ArrayTarget>& grads = call.grad_inputs;
    gradients(grad.data(), call.inputs[0].data(), call.inputs[1].data(), grads[0].data(),
              grads[1].data());
    if (grads.size() < 3) return;
    const Index filters = grads[2].size();
    bias_gradient({grad.size() / filters, filters, 1}, grad.data(), grads[2].data());
  }

 protected:
  explicit KernelLayer(Kernel kernel) : kernel_(std::move(kernel)) {}

 private:
  virtual void gradients(const float* grad_out, const float* data, const float* weights,
                         float* grad_data, float* grad_weights) const = 0;

  Kernel kernel_;
};

class TrainedConvolution final : public KernelLayer {
 public:
  TrainedConvolution(Kernel kernel, const layers::Convolution& layer)
      : KernelLayer(std::move(kernel)), layer_(layer), depthwise_(layer.param.groups != 1) {
    if (const auto back = depthwise_ ? std::nullopt : kernels::input_gradient_layer(layer))
      turned_ = kernels::own_convolution(*back, for_one_run(true), {layer.out[1]});
  }

 private:
  void gradients(const float* grad_out, const float* data, const float* weights, float* grad_data,
                 float* grad_weights) const override {
    if (depthwise_)
      return kernels::depthwise_gradients(layer_, grad_out, data, weights, grad_data, grad_weights);
    kernels::weight_gradient(layer_, grad_out, data, grad_weights);
    turned_ ? run_once(*turned_, grad_out, weights, nullptr, layer_.data.channels, grad_data)
            : kernels::data_gradient(layer_, grad_out, weights, grad_data);
  }

  kernels::Geometry layer_;
  bool depthwise_;
  std::optional<Kernel> turned_;
};

class TrainedProduct final : public KernelLayer {
 public:
  explicit TrainedProduct(const layers::FullyConnected& layer)
      : KernelLayer(kernels::fully_connected(layer, for_one_run(), {})), layer_(layer) {}

 private:
  void gradients(const float* grad_out, const float* data, const float* weights, float* grad_data,
                 float* grad_weights) const override {
    using blas::plain;
    constexpr auto kReplace = blas::Write::kReplace;
    const auto [rows, features, units] = layer_;
    kernels::gemm(units, features, rows, blas::transposed(grad_out), plain(data), kReplace,
                  grad_weights);
    kernels::gemm(rows, features, units, plain(grad_out), plain(weights), kReplace, grad_data);
  }

  layers::FullyConnected layer_;
};

class Reorder final : public Differentiable {
 public:
  Reorder(const Shape& shape, Index from, Index to)
      : there_(kernels::reorder(shape, from, to)), back_(kernels::reorder(shape, to, from)) {}

  void forward(const Forward& call) const override {
    there_(call.inputs[0].data(), call.outputs[0].data());
  }

  void backward(const Backward& call) const override {
    back_(call.grad_outputs[0].data(), call.grad_inputs[0].data());
  }

 private:
  Move there_;
  Move back_;
};

}  // namespace

OperatorPointer convolution(const layers::Convolution& layer) {
  std::optional<Kernel> kernel = kernels::own_convolution(layer, for_one_run(), {layer.data[1]});
  // Run a 1 x 1 layer as a GEMM, which need not pack all of its weights at once.
  if (kernel && layer.param.groups == 1 && kernels::Geometry(layer).is_pointwise())
    return fully_connected({element_count(layer.out) / layer.out[1], layer.data[1], layer.out[1]});
  return kernel ? std::make_shared<TrainedConvolution>(std::move(*kernel), layer) : nullptr;
}

OperatorPointer fully_connected(const layers::FullyConnected& layer) {
  return std::make_shared<TrainedProduct>(layer);
}

OperatorPointer reorder(const Shape& shape, bool to_last) {
  return std::make_shared<Reorder>(shape, to_last ? 1 : shape[1], to_last ? shape[1] : 1);
}

}  // namespace mxnet::core::training
