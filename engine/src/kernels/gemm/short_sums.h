// When a layer of integers gets tiles::ShortSums, and in groups of which size.
#pragma once

#include "base/buffers.h"
#include "fused/stage.h"

namespace mxnet::core::fused {

const tiles::IntegerKernels& integer_kernels(Grid data, Index taps);

/// The groups of a product's `a` that are too large.
class LargeGroups {
 public:
  /// `kernels` may be null. It sets the product's `group`, and centres its `a` if they want that.
  /// `grids` has one for each row, or one for all, and is kept in step.
  LargeGroups(const tiles::ShortSums* kernels, tiles::Product& product, std::vector<Grid>& grids);

  /// After a product of the rows from `top`. Those of a panel must come in their order.
  void mend(const tiles::Product& product, Index top);

 private:
  Index group_for(const tiles::Product& product, tiles::ShortSums::Centred copy) const;

  const tiles::ShortSums* kernels_;
  Buffer memory_;
  tiles::ShortSums::Large* first_ = nullptr;
  const tiles::ShortSums::Large* next_ = nullptr;
  const tiles::ShortSums::Large* end_ = nullptr;
};

}  // namespace mxnet::core::fused
