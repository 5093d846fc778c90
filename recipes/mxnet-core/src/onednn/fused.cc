#include "inference/fused.h"

#include <algorithm>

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
    Buffer storage;
    onednn::reorder(row_major(wanted.get_dims()), weights.scaled(storage), wanted, out);
  });
}

Value direct(const layers::Convolution& layer, Value data, Fusion fusion) {
  const auto primitive =
      onednn::convolution(layer, true, {fusion.addend.has_value(), fusion.activation});
  const Buffer weights = reordered(fusion.weights, *primitive);
  Value out = fusion.output(layer.out, std::max<Index>(1, primitive->out_block));
  if (data.block == primitive->data_block && out.block == primitive->out_block) {
    onednn::run(*primitive, {{DNNL_ARG_SRC, data.data},
                             {DNNL_ARG_WEIGHTS, weights.get()},
                             {DNNL_ARG_BIAS, fusion.bias.data()},
                             {DNNL_ARG_DST, out.data}});
    return out;
  }
  onednn::execute(*primitive,
                  {{DNNL_ARG_SRC, channel_blocks(data.shape, data.block), data.data},
                   {DNNL_ARG_WEIGHTS, primitive->wanted.at(DNNL_ARG_WEIGHTS), weights.get()},
                   {DNNL_ARG_BIAS, primitive->wanted.at(DNNL_ARG_BIAS), fusion.bias.data()}},
                  {DNNL_ARG_DST, channel_blocks(out.shape, out.block), out.memory.get()});
  return out;
}

// Rows of features as an image of one line, whose channels the features are.
Shape line_of(Index rows, Index features) { return {1, features, 1, rows}; }

Value as_image(Value value, const Shape& image) {
  return {image, value.by_features ? value.block : image[1], value.data, std::move(value.memory)};
}

// The layer as a 1 x 1 convolution, if oneDNN would run that in blocks of 8. Below AVX-512 that
// kernel is faster than the inner product, by more than the reorders cost.
std::optional<layers::Convolution> as_convolution(const layers::FullyConnected& layer,
                                                  const Fusion& fusion) {
  layers::Convolution convolution;
  convolution.param.stride = convolution.param.dilate = {1, 1};
  convolution.param.pad = {0, 0};
  convolution.data = line_of(layer.rows, layer.features);
  convolution.weight = {layer.units, layer.features, 1, 1};
  convolution.out = line_of(layer.rows, layer.units);
  const auto primitive =
      onednn::convolution(convolution, true, {fusion.addend.has_value(), fusion.activation});
  if (primitive->data_block != 8 || primitive->out_block != 8) return std::nullopt;
  return convolution;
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

Value convolve(const layers::Convolution& layer, Value data, Fusion fusion) {
  Value out;
  onednn::explain_errors("Convolution", "convolution", onednn::Pass::kForward, [&] {
    if (winograd::suits(layer, fusion.activation)) {
      // The layout that the data came in is the one that oneDNN's next layer is likely to want.
      if (data.block % 8 != 0) data = copy_of(data, 8);
      const Index block = data.block == 8 ? 8 : layer.out[1];
      out = winograd::convolve(layer, data, std::move(fusion), block);
    } else {
      out = direct(layer, std::move(data), std::move(fusion));
    }
  });
  return out;
}

Value connect(const layers::FullyConnected& layer, Value data, const Shape& shape, Fusion fusion) {
  Value out;
  onednn::explain_errors("FullyConnected", "inner_product", onednn::Pass::kForward, [&] {
    // With few rows the time goes on reading the weights, and a second copy would not save it.
    const bool packed = layer.rows >= 32;
    if (const auto convolution = packed ? as_convolution(layer, fusion) : std::nullopt) {
      if (fusion.addend)
        fusion.addend = as_image(with_block(std::move(*fusion.addend), 1), convolution->out);
      out = direct(*convolution, as_image(std::move(data), convolution->data), std::move(fusion));
      out.shape = shape;
      out.by_features = true;
      return;
    }
    data = with_block(std::move(data), 1);
    const auto primitive =
        onednn::inner_product(layer, true, {fusion.addend.has_value(), fusion.activation}, packed);
    const Buffer copy = packed ? reordered(fusion.weights, *primitive) : nullptr;
    out = fusion.output(shape, 1);
    onednn::run(*primitive, {{DNNL_ARG_SRC, data.data},
                             {DNNL_ARG_WEIGHTS, packed ? copy.get() : fusion.weights.data},
                             {DNNL_ARG_BIAS, fusion.bias.data()},
                             {DNNL_ARG_DST, out.data}});
  });
  return out;
}

}  // namespace mxnet::core::inference
