// Without oneDNN these layers are row-major, and only BatchNorm is saved a pass of its own.
#include "base/buffers.h"
#include "fused/kernel.h"
#include "mxnet_core/binary.h"

namespace mxnet::core::fused::library {
namespace {

template <typename Layer>
Kernel kernel(const Layer& layer, const Shape& shape, const Fusion& fusion) {
  const auto run = [=](const Operands& at) {
    const Output out(static_cast<float*>(at.out), shape);
    const Buffer term = fusion.sum ? borrow(out.size()) : nullptr;
    layers::forward(layer, static_cast<const float*>(at.data), at.weights, at.bias,
                    term ? term.get() : out.data());
    if (term) add_n({Input(term.get(), shape), out}, out);
    activation_forward(fusion.activation, out, out);
  };
  return {"gemm", {}, {}, {}, run};
}

}  // namespace

bool yields() { return false; }

Move reorder(const Shape& /*shape*/, Index /*from*/, Index /*to*/) {
  throw std::logic_error("without oneDNN no value is in blocks");
}

Kernel convolution(const layers::Convolution& layer, const Fusion& fusion, Index /*given_block*/) {
  return kernel(layer, layer.out, fusion);
}

Kernel fully_connected(const layers::FullyConnected& layer, const Fusion& fusion) {
  return kernel(layer, {layer.rows, layer.units}, fusion);
}

}  // namespace mxnet::core::fused::library
