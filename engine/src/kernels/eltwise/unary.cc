#include "mxnet_core/unary.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "base/checks.h"
#include "base/parallel.h"
#include "kernels/common/microkernels.h"
#include "kernels/eltwise/blocks.h"
#include "mxnet_core/mshadow.h"
#include "simd/loops.h"
#include "vendor/mkl.h"

static_assert(MSHADOW_USE_MKL == MXNET_CORE_USE_MKL && USE_MKL == MXNET_CORE_USE_MKL,
              "the MKL macros of mxnet::headers disagree with USE_BLAS");

namespace mxnet::core {
namespace {

using Vector = mshadow::Tensor<mshadow::cpu, 1, float>;

constexpr float kTwoOverRootPi = 1.1283791670955126F;
constexpr float kLn2 = 0.69314718055994531F;
constexpr float kLn10 = 2.30258509299404568F;

constexpr std::array<const char*, kUnaryCount> kNames = {
    "erf",    "exp",    "tanh",   "expm1",      "log",  "log2",     "log10",   "log1p",  "sqrt",
    "rsqrt",  "cbrt",   "square", "reciprocal", "abs",  "negative", "sin",     "cos",    "tan",
    "arcsin", "arccos", "arctan", "sinh",       "cosh", "arcsinh",  "arccosh", "arctanh"};

// mshadow has no tensor of constants. A block's length fits its 32-bit index.
Vector block_at(const float* data, Index count) {
  return {const_cast<float*>(data), mshadow::Shape1(static_cast<mshadow::index_t>(count))};
}

// The derivative at each x, where the function's value is y.
void slopes(Unary function, Index n, const float* x, const float* y, float* out) {
  const auto map = [=](auto slope) {
    for (Index i = 0; i < n; ++i) out[i] = slope(x[i], y[i]);
  };
  const auto of_x = [=](auto slope) { map([=](float v, float /*y*/) { return slope(v); }); };
  const auto of_y = [=](auto slope) { map([=](float /*x*/, float v) { return slope(v); }); };
  const auto times = [=](float factor, Unary other, const float* in) {
    vendor::vector_math(other, n, in, out);
    block_at(out, n) *= factor;
  };
  switch (function) {
    case Unary::kErf:
      of_x([](float v) { return -v * v; });
      return times(kTwoOverRootPi, Unary::kExp, out);
    case Unary::kExp:
      return of_y([](float v) { return v; });
    case Unary::kTanh:
      return of_y([](float v) { return 1 - v * v; });
    case Unary::kExpm1:
      return times(1, Unary::kExp, x);
    case Unary::kLog:
      return of_x([](float v) { return 1 / v; });
    case Unary::kLog2:
      return of_x([](float v) { return 1 / (v * kLn2); });
    case Unary::kLog10:
      return of_x([](float v) { return 1 / (v * kLn10); });
    case Unary::kLog1p:
      return of_x([](float v) { return 1 / (1 + v); });
    case Unary::kSqrt:
      return of_y([](float v) { return 0.5F / v; });
    case Unary::kRsqrt:
      return of_x([](float v) { return -0.5F / (v * std::sqrt(v)); });
    case Unary::kCbrt:
      return of_y([](float v) { return 1 / (3 * v * v); });
    case Unary::kSquare:
      return of_x([](float v) { return 2 * v; });
    case Unary::kReciprocal:
      return of_x([](float v) { return -1 / (v * v); });
    case Unary::kAbs:
      return of_x([](float v) { return v > 0 ? 1.0F : v < 0 ? -1.0F : 0.0F; });
    case Unary::kNegative:
      return of_x([](float /*v*/) { return -1.0F; });
    case Unary::kSin:
      return times(1, Unary::kCos, x);
    case Unary::kCos:
      return times(-1, Unary::kSin, x);
    case Unary::kTan:
      return of_y([](float v) { return 1 + v * v; });
    case Unary::kArcsin:
      return of_x([](float v) { return 1 / std::sqrt(1 - v * v); });
    case Unary::kArccos:
      return of_x([](float v) { return -1 / std::sqrt(1 - v * v); });
    case Unary::kArctan:
      return of_x([](float v) { return 1 / (1 + v * v); });
    case Unary::kSinh:
      return times(1, Unary::kCosh, x);
    case Unary::kCosh:
      return times(1, Unary::kSinh, x);
    case Unary::kArcsinh:
      return of_x([](float v) { return 1 / std::hypot(v, 1.0F); });
    case Unary::kArccosh:
      return of_x([](float v) { return 1 / std::sqrt(v * v - 1); });
    case Unary::kArctanh:
      return of_x([](float v) { return 1 / (1 - v * v); });
  }
}

// log(|x| + sqrt(x^2 + one)) with the sign of x, where `one` is 1 for arcsinh and -1 for arccosh.
// The argument is computed in double, and what its rounding loses corrects the logarithm. MKL's
// generic code for these is slower than the C library.
void inverse_hyperbolic(float one, Index count, const float* in, float* out) {
  constexpr float kHuge = 0x1p60F, kNan = std::numeric_limits<float>::quiet_NaN();
  const float tiny = one > 0 ? 0x1p-12F : 0, least = one > 0 ? -HUGE_VALF : 1;
  std::array<float, kBlock> logs, lost;
  for (Index left = count; left > 0; left -= kBlock, in += kBlock, out += kBlock) {
    const Index n = std::min(left, kBlock);
    simd::run([=, rounded = logs.data(), error = lost.data()] {
      for (Index i = 0; i < n; ++i) {
        const float size = in[i] < least ? kNan : std::fabs(in[i]);
        const double whole = size + std::sqrt(double{size} * size + one);
        rounded[i] = size > kHuge ? size : static_cast<float>(whole);
        error[i] = size > kHuge ? kLn2 : static_cast<float>(whole - rounded[i]) / rounded[i];
      }
    });
    vendor::vector_math(Unary::kLog, n, logs.data(), logs.data());
    simd::fill(n, out, [=, log = logs.data(), error = lost.data()](Index i) {
      const float result = std::copysign(log[i] + error[i], in[i]);
      return std::fabs(in[i]) < tiny ? in[i] : result;
    });
  }
}

}  // namespace

const char* name_of(Unary function) {
  const auto index = static_cast<std::size_t>(function);
  if (index >= kNames.size()) refuse("unary", "unknown function " + std::to_string(index));
  return kNames[index];
}

void apply_unary(Unary function, Index count, const float* in, float* out) {
  if (function == Unary::kTanh) return micro::kernels().tanh(in, count, out);
  if (function == Unary::kArcsinh) return inverse_hyperbolic(1, count, in, out);
  if (function == Unary::kArccosh) return inverse_hyperbolic(-1, count, in, out);
  vendor::vector_math(function, count, in, out);
}

void unary_forward(Unary function, const Input& data, const Output& out) {
  check_same_elements(name_of(function), {"out", out}, {{"data", data}});
  // Larger blocks amortise MKL's per-call overhead.
  const Index block = data.size() < 512 * kBlock ? kBlock : 4 * kBlock;
  for_each_block(data.size(), block, [&](Index first, Index count) {
    apply_unary(function, count, data.data() + first, out.data() + first);
  });
}

void unary_backward(Unary function, const Input& grad_out, const Input& data, const Input& out,
                    const Output& grad_data) {
  check_same_elements(name_of(function), {"grad_data", grad_data},
                      {{"data", data}, {"grad_out", grad_out}, {"out", out}});
  for_each_block(data.size(), kBlock, [&](Index first, Index count) {
    std::array<float, kBlock> slope;
    slopes(function, count, data.data() + first, out.data() + first, slope.data());
    block_at(grad_data.data() + first, count) =
        block_at(grad_out.data() + first, count) * block_at(slope.data(), count);
  });
}

}  // namespace mxnet::core
