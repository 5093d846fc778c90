// Chooses whether an int8 layer accumulates in 16 bits (micro::ShortSums), and the group size.
#pragma once

#include "base/buffers.h"
#include "kernels/stage/stage.h"

namespace mxnet::core::kernels {

const micro::IntegerKernels& integer_kernels(QuantParams data, Index taps);

/// The groups of a product's `a` that may overflow a 16-bit accumulator.
class LargeGroups {
 public:
  /// `kernels` may be null. Sets `product.group`, and centres `product.a` if the kernels need that.
  /// `quants` has one entry per row, or one for all; centring resets their zero points.
  LargeGroups(const micro::ShortSums* kernels, micro::Product& product,
              std::vector<QuantParams>& quants);

  /// Corrects the accumulators after a product of the rows from `top`. Within a panel, call it in
  /// row order.
  void correct(const micro::Product& product, Index top);

 private:
  Index group_for(const micro::Product& product, micro::ShortSums::Centred copy) const;

  const micro::ShortSums* kernels_;
  Buffer memory_;
  micro::ShortSums::LargeGroup* first_ = nullptr;
  const micro::ShortSums::LargeGroup* next_ = nullptr;
  const micro::ShortSums::LargeGroup* end_ = nullptr;
};

}  // namespace mxnet::core::kernels
