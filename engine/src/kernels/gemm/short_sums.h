// When a layer of integers gets micro::ShortSums, and in groups of which size.
#pragma once

#include "base/buffers.h"
#include "kernels/stage/stage.h"

namespace mxnet::core::kernels {

const micro::IntegerKernels& integer_kernels(QuantParams data, Index taps);

/// The groups of a product's `a` that are too large.
class LargeGroups {
 public:
  /// `kernels` may be null. It sets the product's `group`, and centres its `a` if they want that.
  /// `grids` has one for each row, or one for all, and is kept in step.
  LargeGroups(const micro::ShortSums* kernels, micro::Product& product,
              std::vector<QuantParams>& quants);

  /// After a product of the rows from `top`. Those of a panel must come in their order.
  void mend(const micro::Product& product, Index top);

 private:
  Index group_for(const micro::Product& product, micro::ShortSums::Centred copy) const;

  const micro::ShortSums* kernels_;
  Buffer memory_;
  micro::ShortSums::Large* first_ = nullptr;
  const micro::ShortSums::Large* next_ = nullptr;
  const micro::ShortSums::Large* end_ = nullptr;
};

}  // namespace mxnet::core::kernels
