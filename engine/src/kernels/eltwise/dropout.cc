#include "mxnet_core/dropout.h"

#include <array>
#include <cmath>

#include "base/checks.h"
#include "base/parallel.h"
#include "kernels/common/microkernels.h"
#include "kernels/common/strided.h"
#include "simd/loops.h"

namespace mxnet::core {
namespace {

constexpr const char* kOp = "Dropout";

static_assert(kBlock % micro::kPhiloxGroup == 0, "a block must hold whole groups of words");

// Element i of the mask is decided by word i of the seed's stream, whichever thread draws it.
void draw_mask(double p, std::uint64_t seed, Index first, Index count, float* mask) {
  std::array<std::uint32_t, kBlock> bits;
  micro::kernels().philox(seed, first, count, bits.data());
  const float scale = p < 1 ? static_cast<float>(1 / (1 - p)) : 0.0F;
  const auto threshold = static_cast<std::uint32_t>(p < 1 ? std::ldexp(p, 32) : 0);
  const std::uint32_t* words = bits.data();
  simd::fill(count, mask, [=](Index i) { return words[i] >= threshold ? scale : 0.0F; });
}

void apply_mask(const DropoutParam& param, std::uint64_t seed, const Input& in, const Output& out) {
  const Shape mask_shape = dropout_mask_shape(param, in.shape());
  if (in.size() == 0) return;

  std::vector<float> shared;
  if (mask_shape != in.shape()) {
    const Index size = element_count(mask_shape);
    shared.resize(static_cast<std::size_t>(size));
    for_each_block(size, kBlock, [&](Index first, Index count) {
      draw_mask(param.p, seed, first, count, shared.data() + first);
    });
  }
  const Strided view = Strided::broadcast(mask_shape, in.shape());
  for_each_block(in.size(), kBlock, [&](Index first, Index count) {
    std::array<float, kBlock> mask;
    if (shared.empty()) {
      draw_mask(param.p, seed, first, count, mask.data());
    } else {
      view.gather(shared.data(), sizeof(float), first, count, mask.data());
    }
    const float *x = in.data() + first, *factors = mask.data();
    simd::fill(count, out.data() + first, [=](Index i) { return x[i] * factors[i]; });
  });
}

}  // namespace

Shape dropout_mask_shape(const DropoutParam& param, const Shape& data) {
  if (!(param.p >= 0 && param.p <= 1)) {
    refuse(kOp, "p is " + std::to_string(param.p) + ", expected 0 to 1");
  }
  const auto rank = static_cast<Index>(data.size());
  Shape mask = data;
  for (const Index axis : param.axes) {
    if (axis < -rank || axis >= rank) {
      refuse(kOp, "axes " + to_string(param.axes) + " do not fit data of shape " + to_string(data));
    }
    mask[static_cast<std::size_t>(axis < 0 ? axis + rank : axis)] = 1;
  }
  return mask;
}

void dropout_forward(const DropoutParam& param, std::uint64_t seed, const Input& data,
                     const Output& out) {
  check_same_elements(kOp, {"out", out}, {{"data", data}});
  apply_mask(param, seed, data, out);
}

void dropout_backward(const DropoutParam& param, std::uint64_t seed, const Input& grad_out,
                      const Output& grad_data) {
  check_same_elements(kOp, {"grad_data", grad_data}, {{"grad_out", grad_out}});
  apply_mask(param, seed, grad_out, grad_data);
}

}  // namespace mxnet::core
