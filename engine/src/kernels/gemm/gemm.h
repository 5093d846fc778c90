// GEMM with a B matrix that is not constant, and so is packed on the fly.
#pragma once

#include "base/buffers.h"
#include "kernels/gemm/panels.h"
#include "vendor/blas.h"

namespace mxnet::core::kernels {

/// Packs these rows and columns of B into a panel with a row stride of `width`.
using Fill = std::function<void(Range terms, Range columns, Index width, float* panel)>;

/// The Fill for a matrix of shape (k, n).
Fill fill_of(Index n, Index k, blas::GemmOperand b);

/// c (m, n) = or += a (m, k) * b (k, n) + a bias for each row, on all threads. No extent is zero.
void multiply(Index m, Index n, Index k, blas::GemmOperand a, const Fill& b, blas::Write write,
              blas::Result c, const float* row_bias = nullptr);

/// Whether our own kernels are faster here than those of oneDNN or MKL, where they apply.
bool prefer_own_kernels();

/// The SGEMM of oneDNN or MKL, or our kernels in a build with neither. This is for products of any
/// shape: on narrow or tiny matrices the libraries are several times as fast.
void library_gemm(Index m, Index n, Index k, blas::GemmOperand a, blas::GemmOperand b,
                  blas::Write write, blas::Result c);

/// The same for the wide products of layers, on our kernels where those are faster.
void gemm(Index m, Index n, Index k, blas::GemmOperand a, blas::GemmOperand b, blas::Write write,
          blas::Result c);

/// A B matrix that is packed once for several GEMMs. It must not change between them.
class SharedFactor {
 public:
  SharedFactor(Index n, Index k, blas::GemmOperand b, Index products);

  /// c (m, n) += a (m, k) * b.
  void add_product(Index m, const float* a, float* c);

 private:
  Index n_;
  Index k_;
  blas::GemmOperand b_;
  Panels panels_;
  /// Null if packing would not pay.
  Buffer packed_;
  bool backwards_ = false;
};

}  // namespace mxnet::core::kernels
