#include "kernels/gemm/sparse.h"

#include <algorithm>

namespace mxnet::core::kernels {
namespace {

// Smaller products would not amortise loading the weights into L1 and spilling the accumulators.
constexpr Index kLeastRows = 16;
constexpr Index kLeastWords = 32;
// The sparse and the dense product break even at 25% zeros.
constexpr Index kLeastPercentOfZeros = 30;
constexpr Index kSampleWords = 512;

}  // namespace

bool is_sparse(const micro::Product& product, const Panels& panels) {
  if (micro::kernels().sparse_product == nullptr || product.rows < kLeastRows ||
      product.depth < kLeastWords || panels.count() < micro::kLeastSparsePanels) {
    return false;
  }
  const Index words = std::min(product.depth, kSampleWords / 4), rows = kSampleWords / words;
  Index zeros = 0;
  for (Index i = 0; i < rows; ++i) {
    const Index start = start_of(product, sampled_row(product, i, rows));
    const auto* values =
        reinterpret_cast<const float*>(product.a + start + product.runs[product.run_count / 2]) +
        (product.depth - words) * i / (rows - 1);
    zeros += std::count(values, values + words, 0.0F);
  }
  return 100 * zeros >= kLeastPercentOfZeros * rows * words;
}

Index panels_per_call(const Panels& panels, Range remaining) {
  constexpr Index kLeast = micro::kLeastSparsePanels, kMost = micro::kMostSparsePanels;
  const Index all = remaining.size(), even = ceil_div(all, ceil_div(all, kMost));
  const Index count = all - even < kLeast ? std::min(all, kMost) : even;
  const Index width = panels.first(remaining.first + count) - panels.first(remaining.first);
  return count >= kLeast && width == count * micro::kernels().panel ? count : 1;
}

}  // namespace mxnet::core::kernels
