#include "kernels/layers/gemm_library.h"

#include "base/buffers.h"
#include "kernels/common/weighted.h"
#include "kernels/conv/im2col.h"
#include "kernels/gemm/gemm.h"
#include "mxnet_core/binary.h"

namespace mxnet::core::kernels {
namespace {

using blas::plain;
using blas::transposed;
using blas::Write;
using layers::Convolution;
using layers::FullyConnected;

class GemmLibrary final : public layers::Library {
 public:
  void forward(const Convolution& layer, const float* data, const float* weight, const float* bias,
               float* out) const override {
    im2col::forward(layer, data, weight, bias, out);
  }

  void forward(const FullyConnected& layer, const float* data, const float* weight,
               const float* bias, float* out) const override {
    fill_with_bias({layer.rows, layer.units, 1}, bias, out);
    library_gemm(layer.rows, layer.units, layer.features, plain(data), transposed(weight),
                 Write::kAdd, out);
  }

  void backward(const Convolution& layer, const float* grad_out, const float* data,
                const float* weight, float* grad_data, float* grad_weight) const override {
    im2col::backward(layer, grad_out, data, weight, grad_data, grad_weight);
  }

  void backward(const FullyConnected& layer, const float* grad_out, const float* data,
                const float* weight, float* grad_data, float* grad_weight) const override {
    if (grad_data != nullptr) {
      library_gemm(layer.rows, layer.features, layer.units, plain(grad_out), plain(weight),
                   Write::kReplace, grad_data);
    }
    if (grad_weight != nullptr) {
      library_gemm(layer.units, layer.features, layer.rows, transposed(grad_out), plain(data),
                   Write::kReplace, grad_weight);
    }
  }

  layers::Primitive prepare(const Convolution& layer, bool sum, Index /*given*/) const override {
    return primitive(layer, layer.out, sum);
  }

  layers::Primitive prepare(const FullyConnected& layer, bool sum) const override {
    return primitive(layer, {layer.rows, layer.units}, sum);
  }

  Move reorder(const Shape& /*shape*/, Index /*from*/, Index /*to*/) const override {
    throw std::logic_error("without oneDNN no value is in blocks");
  }

 private:
  template <typename Layer>
  layers::Primitive primitive(const Layer& layer, const Shape& shape, bool sum) const {
    const auto run = [this, layer, shape, sum](const float* data, const float* weights,
                                               const float* bias, float* result) {
      const Output out(result, shape);
      const Buffer term = sum ? borrow(out.size()) : nullptr;
      forward(layer, data, weights, bias, term ? term.get() : result);
      if (term) add_n({Input(term.get(), shape), out}, out);
    };
    return {"gemm", 1, 1, {}, run};
  }
};

}  // namespace

const layers::Library& gemm_library() {
  // Never destroyed: MXNet's workers may still run an operator while the process exits.
  static const auto* const library = new GemmLibrary();
  return *library;
}

}  // namespace mxnet::core::kernels
