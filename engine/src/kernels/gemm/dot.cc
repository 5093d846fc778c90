#include "mxnet_core/dot.h"

#include <algorithm>

#include "base/checks.h"
#include "base/parallel.h"
#include "kernels/common/strided.h"
#include "kernels/gemm/gemm.h"

namespace mxnet::core {
namespace {

using blas::GemmOperand;

const char* name_of(const DotParam& param) { return param.batch ? "batch_dot" : "dot"; }

// `count` products of (m, k) and (k, n).
struct Products {
  Index count;
  Index m;
  Index n;
  Index k;
  Shape out;
};

// Splits an operand's shape into the reduction dimension and the other axes.
std::pair<Index, Shape> split(const Shape& shape, bool sum_is_first) {
  if (sum_is_first) return {shape.front(), {shape.begin() + 1, shape.end()}};
  return {shape.back(), {shape.begin(), shape.end() - 1}};
}

Products describe(const DotParam& param, const Shape& a, const Shape& b) {
  const auto misfit = [&](const std::string& reason) {
    refuse(name_of(param), "cannot multiply " + to_string(a) + " by " + to_string(b) + reason);
  };
  if (a.empty() || b.empty()) misfit(": a factor has no axes");
  if (param.batch &&
      (a.size() < 3 || a.size() != b.size() || !std::equal(a.begin(), a.end() - 2, b.begin()))) {
    misfit(": they need 3 axes or more, and the same extents before the last two");
  }
  const auto leading = static_cast<std::ptrdiff_t>(param.batch ? a.size() - 2 : 0);
  const auto [k, rows] = split({a.begin() + leading, a.end()}, param.transpose_a);
  const auto [k_of_b, columns] = split({b.begin() + leading, b.end()}, !param.transpose_b);
  if (k != k_of_b) misfit(": the extents to sum over differ");

  Shape out(a.begin(), a.begin() + leading);
  const Index count = element_count(out);
  out.insert(out.end(), rows.begin(), rows.end());
  out.insert(out.end(), columns.begin(), columns.end());
  return {count, element_count(rows), element_count(columns), k, out.empty() ? Shape{1} : out};
}

void multiply(Index count, Index m, Index n, Index k, GemmOperand a, GemmOperand b, float* c) {
  if (m == 0 || n == 0 || k == 0) {
    std::fill_n(c, count * m * n, 0.0F);
    return;
  }
  // Parallelise over the batch if it is large enough, and otherwise inside each GEMM.
  const bool many = count >= threading::max_threads();
  for_each_block(count, many ? items_per_task(m * n * k / 16) : count,
                 [&](Index first, Index size) {
                   for (Index i = first; i < first + size; ++i) {
                     kernels::library_gemm(m, n, k, {a.data + i * m * k, a.transposed},
                                           {b.data + i * k * n, b.transposed},
                                           blas::Write::kReplace, c + i * m * n);
                   }
                 });
}

}  // namespace

Shape dot_shape(const DotParam& param, const Shape& a, const Shape& b) {
  return describe(param, a, b).out;
}

void dot_forward(const DotParam& param, const Input& a, const Input& b, const Output& out) {
  const Products p = describe(param, a.shape(), b.shape());
  check_shape(name_of(param), "out", out.shape(), p.out);
  check_disjoint(name_of(param), {{"out", out}}, {{"a", a}, {"b", b}});
  multiply(p.count, p.m, p.n, p.k, {a.data(), param.transpose_a}, {b.data(), param.transpose_b},
           out.data());
}

void dot_backward(const DotParam& param, const Input& grad_out, const Input& a, const Input& b,
                  const Output& grad_a, const Output& grad_b) {
  const char* op = name_of(param);
  const Products p = describe(param, a.shape(), b.shape());
  check_shape(op, "grad_out", grad_out.shape(), p.out);
  check_shape(op, "grad_a", grad_a.shape(), a.shape());
  check_shape(op, "grad_b", grad_b.shape(), b.shape());
  check_disjoint(op, {{"grad_a", grad_a}, {"grad_b", grad_b}},
                 {{"grad_out", grad_out}, {"a", a}, {"b", b}});
  const GemmOperand dy = blas::plain(grad_out.data());
  const GemmOperand dy_transposed = blas::transposed(grad_out.data());
  if (param.transpose_a) {
    multiply(p.count, p.k, p.m, p.n, {b.data(), param.transpose_b}, dy_transposed, grad_a.data());
  } else {
    multiply(p.count, p.m, p.k, p.n, dy, {b.data(), !param.transpose_b}, grad_a.data());
  }
  if (param.transpose_b) {
    multiply(p.count, p.n, p.k, p.m, dy_transposed, {a.data(), param.transpose_a}, grad_b.data());
  } else {
    multiply(p.count, p.k, p.n, p.m, {a.data(), !param.transpose_a}, dy, grad_b.data());
  }
}

}  // namespace mxnet::core
