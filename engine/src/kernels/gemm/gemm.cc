#include "kernels/gemm/gemm.h"

#include <algorithm>

#include "base/parallel.h"
#include "simd/loops.h"

namespace mxnet::core::kernels {
namespace {

using blas::GemmOperand;
using blas::Write;

// The block size of the reduction dimension.
constexpr Index kMostTerms = 256;
// With fewer rows, or fewer GEMMs on one B, packing costs more than it saves.
constexpr Index kLeastRows = 12;
constexpr Index kLeastProducts = 4;
constexpr Index kRunStart = 0;

// What one thread computes.
struct ThreadTask {
  Range rows;
  Range panels;
  Range terms;
};

Range columns_of(const Panels& panels, Index panel) {
  return {panels.first(panel), panels.first(panel) + panels.columns(panel)};
}

Index threads_for(Index m, Index n, Index k) {
  return std::clamp<Index>(n * k / (16 * kBlock) * ceil_div(m, 4) + m * n / (16 * kBlock), 1,
                           threading::max_threads());
}

// Chooses a 2-D thread partition. Each thread reads A for its rows, and packs B for its columns.
std::vector<ThreadTask> shares_of(Index m, const Panels& panels, Index k, Index threads) {
  const auto cost = [&](Index across) {
    const Index rows = ceil_div(m, threads / across);
    const Index columns = panels.whole_width() / panels.count() * ceil_div(panels.count(), across);
    return (rows + 16) * (columns + 8);
  };
  Index across = 1;
  for (Index more = 2; more <= std::min(threads, panels.count()); ++more) {
    if (cost(more) < cost(across)) across = more;
  }
  const Index down = std::min(m, threads / across);
  std::vector<ThreadTask> shares;
  shares.reserve(static_cast<std::size_t>(down * across));
  for (Index i = 0; i < down * across; ++i) {
    shares.push_back({even_part({0, m}, i / across, down),
                      even_part({0, panels.count()}, i % across, across),
                      {0, k}});
  }
  return shares;
}

// The strides of `a` and `c` must be set.
void run_share(const ThreadTask& share, const Panels& panels, GemmOperand a, const Fill& b,
               Write write, blas::Result c, const float* row_bias) {
  const Index cuts = ceil_div(share.terms.size(), kMostTerms);
  const Index depth = ceil_div(share.terms.size(), cuts);
  const Index blocks = ceil_div(share.rows.size(), micro::cache_bytes() / 8 / kMostTerms);
  // A stride of an odd number of cache lines avoids cache set conflicts between rows.
  const Index pitch = ceil_div(ceil_div(share.rows.size(), blocks), 32) * 32 + 16;
  const Index panel_size = depth * micro::kernels().panel;
  const Buffer scratch = borrow(panel_size + (a.transposed ? depth * pitch : 0));
  float *const panel = scratch.get(), *const left = panel + panel_size;
  std::fill_n(panel, panel_size, 0.0F);
  for (Index block = 0; block < blocks; ++block) {
    const Range rows = even_part(share.rows, block, blocks);
    for (Index cut = 0; cut < cuts; ++cut) {
      const Range terms = even_part(share.terms, cut, cuts);
      micro::Product product{rows.size(), 0, nullptr, 4, nullptr, 4, &kRunStart, 1, terms.size()};
      if (a.transposed) {
        copy_rows(terms.size(), rows.size(), a.data + terms.first * a.stride + rows.first, a.stride,
                  left, pitch);
        product.a = byte_offset(left, 0);
        product.a_step = pitch * 4;
        // If the next block of A is contiguous, each panel's product prefetches a part of it.
        if (a.stride == rows.size() && cut + 1 < cuts) {
          product.ahead = byte_offset(a.data + terms.end * a.stride, 0);
          product.ahead_bytes = (depth - 1) * a.stride * 4 / share.panels.size();
        }
      } else {
        product.a = byte_offset(a.data + rows.first * a.stride + terms.first, 0);
        product.a_row = a.stride * 4;
      }
      product.b = byte_offset(panel, 0);
      product.row_bias = cut == 0 && row_bias != nullptr ? row_bias + rows.first : nullptr;
      product.c_row = product.addend_row = c.stride;
      for (Index i = share.panels.first; i < share.panels.end; ++i) {
        b(terms, columns_of(panels, i), panels.width(i), panel);
        float* const out = c.data + rows.first * c.stride + panels.first(i);
        product.columns = panels.columns(i);
        product.b_row = panels.width(i) * 4;
        product.c = out;
        product.addend = cut > 0 || write == Write::kAdd ? out : nullptr;
        micro::kernels().product(product);
        product.ahead += product.ahead_bytes;
      }
    }
  }
}

}  // namespace

Fill fill_of(Index n, Index k, GemmOperand b) {
  return [b, lead = b.lead(k, n)](Range terms, Range columns, Index width, float* panel) {
    if (b.transposed) {
      return micro::kernels().transpose(columns.size(), terms.size(),
                                        b.data + columns.first * lead + terms.first, lead, panel,
                                        width);
    }
    copy_rows(terms.size(), columns.size(), b.data + terms.first * lead + columns.first, lead,
              panel, width);
  };
}

void multiply(Index m, Index n, Index k, GemmOperand a, const Fill& b, Write write, blas::Result c,
              const float* row_bias) {
  const Panels panels(n);
  const Index threads = threads_for(m, n, k);
  a.stride = a.lead(m, k);
  c.stride = c.lead(n);
  if (k / threads < 2 * std::max(m, n)) {
    const std::vector<ThreadTask> shares = shares_of(m, panels, k, threads);
    return for_each_block(static_cast<Index>(shares.size()), 1, [&](Index i, Index /*one*/) {
      run_share(shares.data()[i], panels, a, b, write, c, row_bias);
    });
  }
  // The reduction dimension dominates, so split it over the threads and add their partial results.
  const Buffer others = borrow((threads - 1) * m * n);
  for_each_block(threads, 1, [&](Index i, Index /*one*/) {
    run_share({{0, m}, {0, panels.count()}, even_part({0, k}, i, threads)}, panels, a, b,
              i == 0 ? write : Write::kReplace,
              i == 0 ? c : blas::Result(others.get() + (i - 1) * m * n, n),
              i == 0 ? row_bias : nullptr);
  });
  for (Index row = 0; row < (threads - 1) * m; ++row) {
    float* const sum = c.data + row % m * c.stride;
    simd::fill(n, sum, [=, term = others.get() + row * n](Index j) { return sum[j] + term[j]; });
  }
}

bool prefer_own_kernels() { return micro::kernels().lanes >= 8 || !blas::is_tuned_here(); }

void library_gemm(Index m, Index n, Index k, GemmOperand a, GemmOperand b, Write write,
                  blas::Result c) {
  if (const blas::Sgemm library = blas::sgemm()) return library(m, n, k, a, b, write, c);
  multiply(m, n, k, a, fill_of(n, k, b), write, c);
}

void gemm(Index m, Index n, Index k, GemmOperand a, GemmOperand b, Write write, blas::Result c) {
  if (m < kLeastRows || !prefer_own_kernels()) return library_gemm(m, n, k, a, b, write, c);
  multiply(m, n, k, a, fill_of(n, k, b), write, c);
}

SharedFactor::SharedFactor(Index n, Index k, GemmOperand b, Index products)
    : n_(n), k_(k), b_(b), panels_(n) {
  if (products < kLeastProducts || !prefer_own_kernels()) return;
  packed_ = borrow(panels_.whole_width() * k);
  const Fill fill = fill_of(n, k, b);
  const Index block = items_per_task(k * panels_.width(0));
  for_each_block(panels_.count(), block, [&](Index first, Index count) {
    for (Index i = first; i < first + count; ++i) {
      float* const panel = packed_.get() + panels_.first(i) * k;
      if (panels_.columns(i) < panels_.width(i)) std::fill_n(panel, k * panels_.width(i), 0.0F);
      fill({0, k}, columns_of(panels_, i), panels_.width(i), panel);
    }
  });
}

void SharedFactor::add_product(Index m, const float* a, float* c) {
  if (!packed_) return kernels::gemm(m, n_, k_, blas::plain(a), b_, Write::kAdd, c);
  const Index cuts = ceil_div(k_, kMostTerms);
  const std::vector<ThreadTask> shares = shares_of(m, panels_, k_, threads_for(m, n_, k_));
  for_each_block(static_cast<Index>(shares.size()), 1, [&](Index own, Index /*one*/) {
    const auto [rows, some, all_terms] = shares.data()[own];
    const auto panel_at = [&, some = some](Index i) {
      return backwards_ ? some.end - 1 - i : some.first + i;
    };
    const auto start_of = [&](Index panel) { return packed_.get() + panels_.first(panel) * k_; };
    micro::Product product{rows.size(), 0, nullptr, k_ * 4, nullptr, 4, &kRunStart, 1};
    product.c_row = product.addend_row = n_;
    for (Index i = 0; i < some.size(); ++i) {
      const Index panel = panel_at(i);
      float* const out = c + rows.first * n_ + panels_.first(panel);
      product.columns = panels_.columns(panel);
      product.b = byte_offset(start_of(panel), 0);
      product.b_row = panels_.width(panel) * 4;
      product.addend = out;
      product.c = out;
      for (Index cut = 0; cut < cuts; ++cut) {
        const Range terms = even_part(all_terms, cut, cuts);
        product.a = byte_offset(a + rows.first * k_ + terms.first, 0);
        product.depth = terms.size();
        product.ahead_bytes = terms.size() * product.b_row;
        product.ahead = cut + 1 < cuts
                            ? product.b + product.ahead_bytes
                            : byte_offset(start_of(panel_at(std::min(i + 1, some.size() - 1))), 0);
        micro::kernels().product(product);
        product.b += product.ahead_bytes;
      }
    }
  });
  // Alternate the direction, so that the next GEMM starts with the panels that are still in cache.
  backwards_ = !backwards_;
}

}  // namespace mxnet::core::kernels
