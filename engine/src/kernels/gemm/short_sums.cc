#include "fused/short_sums.h"

#include <algorithm>
#include <array>

namespace mxnet::core::fused {
namespace {

using Large = tiles::ShortSums::Large;

constexpr float kSmallZero = 16;
constexpr Index kSampleRows = 8;

// The most groups in a thousand that may be large, before groups of half the size are faster.
constexpr Index most_large(Index group) { return group == 4 ? 15 : 70; }

}  // namespace

const tiles::IntegerKernels& integer_kernels(Grid data, Index taps) {
  const tiles::IntegerKernels& plain = tiles::best().integers;
  if (plain.for_small_data == nullptr) return plain;
  if (in_bytes(data) && data.zero <= kSmallZero) return *plain.for_small_data;
  // A window on data of both signs is mostly a network's first, and an image is seldom small.
  return taps == 1 ? *plain.for_centred_data : plain;
}

LargeGroups::LargeGroups(const tiles::ShortSums* kernels, tiles::Product& product,
                         std::vector<Grid>& grids)
    : kernels_(kernels) {
  if (kernels == nullptr) return;
  const Index words = product.run_count * product.depth;
  // An odd number of half lines spreads the rows over the cache's sets.
  const Index row = kernels->centres ? (divided_up(words + 8, 8) | 1) * 8 : 0;
  const Index list = floats_for(product.rows * words * Index{sizeof(Large)});
  memory_ = borrow(8 + product.rows * row + list);
  first_ = reinterpret_cast<Large*>(memory_.get() + 8 + product.rows * row);
  const tiles::ShortSums::Centred copy{grids.data(), grids.size() > 1, moved(memory_.get(), 32),
                                       row * 4};
  product.group = group_for(product, copy);
  end_ = kernels->find(product, copy, first_);
  if (!kernels->centres) return;
  static constexpr Index kOneRun = 0;
  product.a = copy.a;
  product.a_row = copy.a_row;
  product.starts = nullptr;
  product.runs = &kOneRun;
  product.run_count = 1;
  product.depth = words;
  for (Grid& grid : grids) grid.zero = 0;
}

Index LargeGroups::group_for(const tiles::Product& product, tiles::ShortSums::Centred copy) const {
  std::array<Index, kSampleRows> starts{};
  std::array<Grid, kSampleRows> grids{};
  tiles::Product sample = product;
  sample.rows = std::min(kSampleRows, divided_up(product.rows, 2 * kSampleRows));
  sample.starts = starts.data();
  for (Index i = 0; i < sample.rows; ++i) {
    const Index row = sampled_row(product, i, sample.rows);
    starts.data()[i] = start_of(product, row);
    grids.data()[i] = copy.grids[row * copy.grid_step];
  }
  copy.grids = grids.data();
  const Index words = sample.rows * product.run_count * product.depth;
  for (sample.group = 4; sample.group > 1; sample.group /= 2) {
    if (product.depth % sample.group != 0) continue;
    const Index large = kernels_->find(sample, copy, first_) - first_;
    if (1000 * large * sample.group <= most_large(sample.group) * words) break;
  }
  return sample.group;
}

void LargeGroups::mend(const tiles::Product& product, Index top) {
  if (top == 0) next_ = first_;
  if (next_ != end_) next_ = kernels_->mend(product, top, next_, end_);
}

}  // namespace mxnet::core::fused
