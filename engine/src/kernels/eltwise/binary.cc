#include "mxnet_core/binary.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/checks.h"
#include "base/parallel.h"
#include "kernels/common/strided.h"
#include "kernels/eltwise/blocks.h"
#include "simd/loops.h"

namespace mxnet::core {
namespace {

constexpr const char* kOp = "broadcast";

using Scratch = std::array<float, kBlock>;

// Calls `use(f, df/da, df/db)`, each a function of (a, b).
template <typename Use>
void with_formulas(Binary function, const Use& use) {
  const auto one = [](float /*a*/, float /*b*/) { return 1.0F; };
  switch (function) {
    case Binary::kAdd:
      return use([](float a, float b) { return a + b; }, one, one);
    case Binary::kSubtract:
      return use([](float a, float b) { return a - b; }, one,
                 [](float /*a*/, float /*b*/) { return -1.0F; });
    case Binary::kMultiply:
      return use([](float a, float b) { return a * b; }, [](float /*a*/, float b) { return b; },
                 [](float a, float /*b*/) { return a; });
    case Binary::kDivide:
      return use([](float a, float b) { return a / b; }, [](float /*a*/, float b) { return 1 / b; },
                 [](float a, float b) { return -a / (b * b); });
    case Binary::kMaximum:
      return use([](float a, float b) { return std::isnan(a) || a > b ? a : b; },
                 [](float a, float b) { return a >= b ? 1.0F : 0.0F; },
                 [](float a, float b) { return a < b ? 1.0F : 0.0F; });
    case Binary::kMinimum:
      return use([](float a, float b) { return std::isnan(a) || a < b ? a : b; },
                 [](float a, float b) { return a <= b ? 1.0F : 0.0F; },
                 [](float a, float b) { return a > b ? 1.0F : 0.0F; });
    case Binary::kPower:
      return use([](float a, float b) { return std::pow(a, b); },
                 [](float a, float b) { return std::pow(a, b - 1) * b; },
                 [](float a, float b) { return std::pow(a, b) * std::log(a); });
    case Binary::kPrelu:
      return use([](float a, float b) { return a > 0 ? a : a * b; },
                 [](float a, float b) { return a > 0 ? 1.0F : b; },
                 [](float a, float /*b*/) { return a > 0 ? 0.0F : a; });
  }
  refuse(kOp, "unknown function " + std::to_string(static_cast<int>(function)));
}

// Both operands, broadcast to the result's shape.
class Operands {
 public:
  Operands(const Input& a, const Input& b, const Shape& out)
      : a_(a.data()),
        b_(b.data()),
        view_a_(Strided::broadcast(a.shape(), out)),
        view_b_(Strided::broadcast(b.shape(), out)) {}

  // Calls `body(a, b)` with a block of each.
  template <typename Body>
  void read(Index first, Index count, const Body& body) const {
    Scratch a;
    Scratch b;
    body(view_a_.read(a_, first, count, a.data()), view_b_.read(b_, first, count, b.data()));
  }

 private:
  const float* a_;
  const float* b_;
  Strided view_a_;
  Strided view_b_;
};

// `terms(first, count, out)` gives the gradient at the result's shape. This sums it over the
// broadcast axes, in an order that does not depend on the thread count.
void sum_to_operand(const Input& grad_out, const Output& grad,
                    const std::function<void(Index, Index, float*)>& terms) {
  if (grad.size() == grad_out.size()) {
    return for_each_block(grad.size(), kBlock, [&](Index first, Index count) {
      terms(first, count, grad.data() + first);
    });
  }
  const Strided view = Strided::broadcast(grad.shape(), grad_out.shape());
  std::vector<double> sums(static_cast<std::size_t>(grad.size()));
  Scratch block;
  for (Index first = 0; first < grad_out.size(); first += kBlock) {
    const Index count = std::min(kBlock, grad_out.size() - first);
    terms(first, count, block.data());
    view.scatter_add(block.data(), first, count, sums.data());
  }
  std::transform(sums.begin(), sums.end(), grad.data(),
                 [](double sum) { return static_cast<float>(sum); });
}

}  // namespace

Shape broadcast_shape(const Shape& a, const Shape& b) {
  const Shape& shorter = a.size() < b.size() ? a : b;
  Shape out = a.size() < b.size() ? b : a;
  for (std::size_t axis = 0; axis < shorter.size(); ++axis) {
    Index& extent = out[out.size() - shorter.size() + axis];
    if (extent == 1) extent = shorter[axis];
    if (shorter[axis] != 1 && shorter[axis] != extent) {
      refuse(kOp, "the shapes " + to_string(a) + " and " + to_string(b) + " do not fit together");
    }
  }
  return out;
}

void apply_binary(Binary function, Index count, const float* a, const float* b, float* out) {
  with_formulas(function, [&](auto value, auto /*slope_a*/, auto /*slope_b*/) {
    simd::fill_wide(count, out, [=](Index i) { return value(a[i], b[i]); });
  });
}

void apply_scalar(Binary function, Index count, const float* in, float scalar, bool scalar_first,
                  float* out) {
  with_formulas(function, [&](auto value, auto /*slope_a*/, auto /*slope_b*/) {
    scalar_first ? simd::fill(count, out, [=](Index i) { return value(scalar, in[i]); })
                 : simd::fill_wide(count, out, [=](Index i) { return value(in[i], scalar); });
  });
}

void add_terms(std::size_t terms, Index first, Index count, const float* const* in, float* out) {
  Scratch scratch;
  const float* sum = in[0] + first;
  for (std::size_t t = 1; t < terms; ++t) {
    float* next = t + 1 < terms ? scratch.data() : out;
    apply_binary(Binary::kAdd, count, sum, in[t] + first, next);
    sum = next;
  }
  if (sum != out) std::copy_n(sum, count, out);
}

void binary_forward(Binary function, const Input& a, const Input& b, const Output& out) {
  check_shape(kOp, "out", out.shape(), broadcast_shape(a.shape(), b.shape()));
  check_elementwise(kOp, {"out", out}, {{"a", a}, {"b", b}});
  const Operands operands(a, b, out.shape());
  for_each_block(out.size(), kBlock, [&](Index first, Index count) {
    operands.read(first, count, [&](const float* x, const float* y) {
      apply_binary(function, count, x, y, out.data() + first);
    });
  });
}

void binary_backward(Binary function, const Input& grad_out, const Input& a, const Input& b,
                     const std::optional<Output>& grad_a, const std::optional<Output>& grad_b) {
  check_shape(kOp, "grad_out", grad_out.shape(), broadcast_shape(a.shape(), b.shape()));
  if (grad_a) check_shape(kOp, "grad_a", grad_a->shape(), a.shape());
  if (grad_b) check_shape(kOp, "grad_b", grad_b->shape(), b.shape());
  check_disjoint(kOp, {{"grad_a", grad_a}, {"grad_b", grad_b}},
                 {{"grad_out", grad_out}, {"a", a}, {"b", b}});
  const Operands operands(a, b, grad_out.shape());
  const auto gradient = [&](const Output& grad, auto slope) {
    sum_to_operand(grad_out, grad, [&](Index first, Index count, float* out) {
      const float* dy = grad_out.data() + first;
      operands.read(first, count, [&](const float* x, const float* y) {
        for (Index i = 0; i < count; ++i) out[i] = dy[i] * slope(x[i], y[i]);
      });
    });
  };
  with_formulas(function, [&](auto /*value*/, auto slope_a, auto slope_b) {
    if (grad_a) gradient(*grad_a, slope_a);
    if (grad_b) gradient(*grad_b, slope_b);
  });
}

void add_n(const std::vector<Input>& terms, const Output& out) {
  if (terms.empty()) refuse("add_n", "there are no terms");
  for (const Input& term : terms) check_same_elements("add_n", {"out", out}, {{"a term", term}});
  std::vector<const float*> starts;
  starts.reserve(terms.size());
  for (const Input& term : terms) starts.push_back(term.data());
  for_each_block(out.size(), kBlock, [&](Index first, Index count) {
    add_terms(starts.size(), first, count, starts.data(), out.data() + first);
  });
}

}  // namespace mxnet::core
