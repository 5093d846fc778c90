#include <algorithm>
#include <mutex>

#include "backends/onednn/forward.h"
#include "fused/depthwise.h"
#include "fused/winograd.h"

namespace mxnet::core::fused {
namespace {

using onednn::channel_blocks;
using onednn::Desc;
using onednn::Primitive;
using onednn::row_major;

// One onednn::Call for each thread that is running the primitive at this moment.
class Calls {
 public:
  explicit Calls(std::shared_ptr<const Primitive> primitive) : primitive_(std::move(primitive)) {}

  void run(const std::vector<std::pair<int, const float*>>& operands) {
    std::unique_ptr<onednn::Call> call = take();
    (*call)(operands);
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(call));
  }

 private:
  std::unique_ptr<onednn::Call> take() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) return std::make_unique<onednn::Call>(*primitive_);
    std::unique_ptr<onednn::Call> call = std::move(idle_.back());
    idle_.pop_back();
    return call;
  }

  std::shared_ptr<const Primitive> primitive_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<onednn::Call>> idle_;
};

std::function<void(const Operands&)> run_of(std::shared_ptr<const Primitive> primitive) {
  return [calls = std::make_shared<Calls>(std::move(primitive))](const Operands& at) {
    calls->run({{DNNL_ARG_SRC, at.data},
                {DNNL_ARG_WEIGHTS, at.weights},
                {DNNL_ARG_BIAS, at.bias},
                {DNNL_ARG_DST, at.out}});
  };
}

Packing packing_of(const Primitive& primitive) {
  const Desc wanted = primitive.wanted.at(DNNL_ARG_WEIGHTS), rows = row_major(wanted.get_dims());
  return {primitive.weight_form, onednn::floats_in(wanted),
          [=](const float* in, float* out) { onednn::reorder(rows, in, wanted, out); },
          [=](const float* in, float* out) { onednn::reorder(wanted, in, rows, out); }};
}

std::shared_ptr<const Primitive> primitive_for(const layers::Convolution& layer,
                                               const Fusion& fusion) {
  return onednn::convolution(layer, true, {fusion.sum, fusion.activation});
}

Kernel direct(const layers::Convolution& layer, const Fusion& fusion, Layout given) {
  const auto primitive = primitive_for(layer, fusion);
  Kernel kernel{"direct",
                primitive->data_block != 0 ? Layout{primitive->data_block} : given,
                {std::max<Index>(1, primitive->out_block)},
                packing_of(*primitive),
                run_of(primitive)};
  if (primitive->data_block != 0 && primitive->out_block != 0) return kernel;
  // Its blocks are padded, as no value's are.
  kernel.run = [primitive, data = channel_blocks(layer.data, kernel.data.block),
                out = channel_blocks(layer.out, kernel.out.block)](const Operands& at) {
    onednn::execute(*primitive,
                    {{DNNL_ARG_SRC, data, at.data},
                     {DNNL_ARG_WEIGHTS, primitive->wanted.at(DNNL_ARG_WEIGHTS), at.weights},
                     {DNNL_ARG_BIAS, primitive->wanted.at(DNNL_ARG_BIAS), at.bias}},
                    {DNNL_ARG_DST, out, at.out});
  };
  return kernel;
}

// Whether oneDNN would run the layer in blocks of 8, as it does on x86 below AVX-512.
bool in_blocks_of_8(const layers::Convolution& layer, const Fusion& fusion) {
  const auto primitive = primitive_for(layer, fusion);
  return primitive->data_block == 8 && primitive->out_block == 8;
}

// Rows of features as an image of one line, whose channels the features are.
Shape line_of(Index rows, Index features) { return {1, features, 1, rows}; }

layers::Convolution as_convolution(const layers::FullyConnected& layer) {
  layers::Convolution convolution;
  convolution.param.stride = convolution.param.dilate = {1, 1};
  convolution.param.pad = {0, 0};
  convolution.data = line_of(layer.rows, layer.features);
  convolution.weight = {layer.units, layer.features, 1, 1};
  convolution.out = line_of(layer.rows, layer.units);
  return convolution;
}

}  // namespace

Move reorder(const Shape& shape, Layout from, Layout to) {
  const bool by_features = from.by_features || to.by_features;
  const Shape image =
      by_features ? line_of(element_count(shape) / shape.back(), shape.back()) : shape;
  const auto desc = [&](Layout layout) {
    return channel_blocks(image, layout.by_features == by_features ? layout.block : image[1]);
  };
  const auto primitive =
      onednn::cached({image, {from.block, from.by_features, to.block, to.by_features}}, {}, [&] {
        return dnnl::reorder::primitive_desc(onednn::engine(), desc(from), onednn::engine(),
                                             desc(to), onednn::attributes());
      });
  return [calls = std::make_shared<Calls>(primitive)](const float* in, float* out) {
    calls->run({{DNNL_ARG_SRC, in}, {DNNL_ARG_DST, out}});
  };
}

Kernel convolution(const layers::Convolution& layer, const Fusion& fusion, Layout given) {
  Kernel kernel{};
  if (given.by_features) given = {};
  onednn::explain_errors("Convolution", "convolution", onednn::Pass::kForward, [&] {
    if (winograd::suits(layer, fusion.activation)) {
      kernel = winograd::kernel(layer, fusion, given);
    } else if (depthwise::suits(layer, fusion) && in_blocks_of_8(layer, fusion)) {
      kernel = depthwise::kernel(layer, fusion);
    } else {
      kernel = direct(layer, fusion, given);
    }
  });
  return kernel;
}

Kernel fully_connected(const layers::FullyConnected& layer, const Fusion& fusion) {
  Kernel kernel{};
  onednn::explain_errors("FullyConnected", "inner_product", onednn::Pass::kForward, [&] {
    // With few rows the time goes on reading the weights, and a second copy would not save it.
    const bool packed = layer.rows >= 32;
    // In blocks, a 1 x 1 convolution beats the inner product by more than the reorders cost.
    if (const auto line = as_convolution(layer); packed && in_blocks_of_8(line, fusion)) {
      kernel = direct(line, fusion, {});
      kernel.data.by_features = kernel.out.by_features = true;
      return;
    }
    const auto primitive =
        onednn::inner_product(layer, true, {fusion.sum, fusion.activation}, packed);
    kernel = {
        "inner product", {}, {}, packed ? packing_of(*primitive) : Packing(), run_of(primitive)};
  });
  return kernel;
}

}  // namespace mxnet::core::fused
