// Without oneDNN every value is row-major, and only BatchNorm is saved a pass of its own.
#include "inference/fused.h"

#include <algorithm>

#include "mxnet_core/binary.h"

namespace mxnet::core::inference {
namespace {

template <typename Layer>
Value run(const Layer& layer, const Value& data, const Shape& shape, const Fusion& fusion) {
  Buffer storage;
  Value out = Value::fresh(shape);
  layers::forward(layer, data.data, fusion.weights.scaled(storage), fusion.bias.data(),
                  out.memory.get());
  if (fusion.addend) add_n({out.in(), fusion.addend->in()}, out.out());
  activation_forward(fusion.activation, out.in(), out.out());
  return out;
}

}  // namespace

void store(const Value& value, Index /*block*/, float* out) {
  std::copy_n(value.data, value.size(), out);
}

// NOLINTBEGIN(performance-unnecessary-value-param): oneDNN's versions take them over
Value convolve(const layers::Convolution& layer, Value data, Fusion fusion) {
  return run(layer, data, layer.out, fusion);
}

Value connect(const layers::FullyConnected& layer, Value data, const Shape& shape, Fusion fusion) {
  return run(layer, data, shape, fusion);
}
// NOLINTEND(performance-unnecessary-value-param)

}  // namespace mxnet::core::inference
