// Without oneDNN every value is row-major, and only BatchNorm is saved a pass of its own.
#include "inference/fused.h"

#include <algorithm>

#include "mxnet_core/binary.h"

namespace mxnet::core::inference {
namespace {

template <typename Layer>
Kernel kernel(const Layer& layer, const Shape& shape, Fusion fusion) {
  return {fusion.weights.scaled(),
          [layer, shape, bias = std::move(fusion.bias), activation = fusion.activation](
              const float* weights, const Value& data, const Addend& addend) {
            Value out = Value::fresh(shape);
            layers::forward(layer, data.data, weights, bias.data(), out.memory.get());
            if (addend) add_n({out.in(), addend->in()}, out.out());
            activation_forward(activation, out.in(), out.out());
            return out;
          }};
}

}  // namespace

void store(const Value& value, Index /*block*/, float* out) {
  std::copy_n(value.data, value.size(), out);
}

Kernel convolution(const layers::Convolution& layer, Fusion fusion) {
  return kernel(layer, layer.out, std::move(fusion));
}

Kernel fully_connected(const layers::FullyConnected& layer, const Shape& shape, Fusion fusion) {
  return kernel(layer, shape, std::move(fusion));
}

}  // namespace mxnet::core::inference
