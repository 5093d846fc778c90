#include "kernels/conv/conv.h"

namespace mxnet::core::kernels {

Geometry::Geometry(const layers::Convolution& layer)
    : data(Image::of(layer.data)), out(Image::of(layer.out)) {
  const ConvolutionParam& param = layer.param;
  const Shape kernel(layer.weight.begin() + 2, layer.weight.end());
  down = Window::of(false, kernel, param.stride, param.pad, param.dilate);
  across = Window::of(true, kernel, param.stride, param.pad, param.dilate);
}

Geometry::Geometry(const layers::FullyConnected& layer)
    : data{1, layer.rows, 1, layer.features}, out{1, layer.rows, 1, layer.units} {}

}  // namespace mxnet::core::kernels
