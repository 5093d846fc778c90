#include "inference/fused.h"

#include <algorithm>

#include "inference/depthwise.h"
#include "inference/winograd.h"
#include "onednn/forward.h"
#include "parallel.h"

namespace mxnet::core::inference {
namespace {

using onednn::channel_blocks;
using onednn::Desc;
using onednn::row_major;

Buffer reordered(const Weights& weights, const onednn::Primitive& primitive) {
  const Desc& wanted = primitive.wanted.at(DNNL_ARG_WEIGHTS);
  return weights.packed(primitive.weight_form, onednn::floats_in(wanted), [&](float* out) {
    onednn::reorder(row_major(wanted.get_dims()), weights.scaled().get(), wanted, out);
  });
}

std::shared_ptr<const onednn::Primitive> primitive_for(const layers::Convolution& layer,
                                                       const Fusion& fusion) {
  return onednn::convolution(layer, true, {fusion.sum, fusion.activation});
}

Kernel direct(const layers::Convolution& layer, Fusion fusion) {
  const auto primitive = primitive_for(layer, fusion);
  return {reordered(fusion.weights, *primitive),
          [primitive, call = onednn::Call(*primitive), shape = layer.out,
           bias = std::move(fusion.bias)](const float* weights, const Value& data, Addend addend) {
            Value out =
                output_over(std::move(addend), shape, std::max<Index>(1, primitive->out_block));
            if (data.block == primitive->data_block && out.block == primitive->out_block) {
              call({{DNNL_ARG_SRC, data.data},
                    {DNNL_ARG_WEIGHTS, weights},
                    {DNNL_ARG_BIAS, bias.data()},
                    {DNNL_ARG_DST, out.data}});
              return out;
            }
            onednn::execute(*primitive,
                            {{DNNL_ARG_SRC, channel_blocks(data.shape, data.block), data.data},
                             {DNNL_ARG_WEIGHTS, primitive->wanted.at(DNNL_ARG_WEIGHTS), weights},
                             {DNNL_ARG_BIAS, primitive->wanted.at(DNNL_ARG_BIAS), bias.data()}},
                            {DNNL_ARG_DST, channel_blocks(out.shape, out.block), out.memory.get()});
            return out;
          }};
}

// Whether oneDNN would run the layer in blocks of 8, as it does on x86 below AVX-512.
bool in_blocks_of_8(const layers::Convolution& layer, const Fusion& fusion) {
  const auto primitive = primitive_for(layer, fusion);
  return primitive->data_block == 8 && primitive->out_block == 8;
}

// Rows of features as an image of one line, whose channels the features are.
Shape line_of(Index rows, Index features) { return {1, features, 1, rows}; }

Value as_image(Value value, const Shape& image) {
  return {image, value.by_features ? value.block : image[1], value.data, std::move(value.memory)};
}

layers::Convolution as_convolution(const layers::FullyConnected& layer) {
  layers::Convolution convolution;
  convolution.param.stride = convolution.param.dilate = {1, 1};
  convolution.param.pad = {0, 0};
  convolution.data = line_of(layer.rows, layer.features);
  convolution.weight = {layer.units, layer.features, 1, 1};
  convolution.out = line_of(layer.rows, layer.units);
  return convolution;
}

Kernel by_convolution(const layers::Convolution& layer, const Shape& shape, Fusion fusion) {
  Kernel kernel = direct(layer, std::move(fusion));
  kernel.run = [layer, shape, run = std::move(kernel.run)](const float* weights, Value data,
                                                           Addend addend) {
    if (addend) addend = as_image(with_block(std::move(*addend), 1), layer.out);
    Value out = run(weights, as_image(std::move(data), layer.data), std::move(addend));
    out.shape = shape;
    out.by_features = true;
    return out;
  };
  return kernel;
}

Kernel by_inner_product(const layers::FullyConnected& layer, const Shape& shape, Fusion fusion,
                        bool packed) {
  const auto primitive =
      onednn::inner_product(layer, true, {fusion.sum, fusion.activation}, packed);
  return {packed ? reordered(fusion.weights, *primitive) : fusion.weights.scaled(),
          [call = onednn::Call(*primitive), shape, bias = std::move(fusion.bias)](
              const float* weights, Value data, Addend addend) {
            data = with_block(std::move(data), 1);
            Value out = output_over(std::move(addend), shape, 1);
            call({{DNNL_ARG_SRC, data.data},
                  {DNNL_ARG_WEIGHTS, weights},
                  {DNNL_ARG_BIAS, bias.data()},
                  {DNNL_ARG_DST, out.data}});
            return out;
          }};
}

}  // namespace

void store(const Value& value, Index block, float* out) {
  if (value.by_features) {
    const Shape image = line_of(value.size() / value.shape.back(), value.shape.back());
    return store(as_image(value, image), image[1], out);
  }
  if (value.block != block) {
    return onednn::reorder(channel_blocks(value.shape, value.block), value.data,
                           channel_blocks(value.shape, block), out);
  }
  for_each_block(value.size(), 8 * kBlock, [&](Index first, Index count) {
    std::copy_n(value.data + first, count, out + first);
  });
}

Kernel convolution(const layers::Convolution& layer, Fusion fusion) {
  Kernel kernel;
  onednn::explain_errors("Convolution", "convolution", onednn::Pass::kForward, [&] {
    if (winograd::suits(layer, fusion.activation)) {
      kernel = winograd::kernel(layer, std::move(fusion));
    } else if (depthwise::suits(layer, fusion) && in_blocks_of_8(layer, fusion)) {
      kernel = depthwise::kernel(layer, std::move(fusion));
    } else {
      kernel = direct(layer, std::move(fusion));
    }
  });
  return kernel;
}

Kernel fully_connected(const layers::FullyConnected& layer, const Shape& shape, Fusion fusion) {
  Kernel kernel;
  onednn::explain_errors("FullyConnected", "inner_product", onednn::Pass::kForward, [&] {
    // With few rows the time goes on reading the weights, and a second copy would not save it.
    const bool packed = layer.rows >= 32;
    // In blocks, a 1 x 1 convolution beats the inner product by more than the reorders cost.
    const layers::Convolution line = as_convolution(layer);
    kernel = packed && in_blocks_of_8(line, fusion)
                 ? by_convolution(line, shape, std::move(fusion))
                 : by_inner_product(layer, shape, std::move(fusion), packed);
  });
  return kernel;
}

}  // namespace mxnet::core::inference
