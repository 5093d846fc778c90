#include "kernels/gemm/short_sums.h"

#include <algorithm>
#include <array>

namespace mxnet::core::kernels {
namespace {

using LargeGroup = micro::ShortSums::LargeGroup;

constexpr float kSmallZero = 16;
constexpr Index kSampleRows = 8;

// The large groups per thousand above which half the group size is faster.
constexpr Index most_large(Index group) { return group == 4 ? 15 : 70; }

}  // namespace

const micro::IntegerKernels& integer_kernels(QuantParams data, Index taps) {
  const micro::IntegerKernels& plain = micro::kernels().integers;
  if (plain.for_small_data == nullptr) return plain;
  if (in_bytes(data) && data.zero_point <= kSmallZero) return *plain.for_small_data;
  // A spatial kernel on signed data is usually the first layer, whose inputs are seldom small.
  return taps == 1 ? *plain.for_centred_data : plain;
}

LargeGroups::LargeGroups(const micro::ShortSums* kernels, micro::Product& product,
                         std::vector<QuantParams>& quants)
    : kernels_(kernels) {
  if (kernels == nullptr) return;
  const Index words = product.run_count * product.depth;
  // A stride of an odd number of half cache lines spreads the rows over the cache sets.
  const Index row = kernels->centres ? (ceil_div(words + 8, 8) | 1) * 8 : 0;
  const Index list = floats_for(product.rows * words * Index{sizeof(LargeGroup)});
  memory_ = borrow(8 + product.rows * row + list);
  first_ = reinterpret_cast<LargeGroup*>(memory_.get() + 8 + product.rows * row);
  const micro::ShortSums::Centred copy{quants.data(), quants.size() > 1,
                                       byte_offset(memory_.get(), 32), row * 4};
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
  for (QuantParams& quant : quants) quant.zero_point = 0;
}

Index LargeGroups::group_for(const micro::Product& product, micro::ShortSums::Centred copy) const {
  std::array<Index, kSampleRows> starts{};
  std::array<QuantParams, kSampleRows> quants{};
  micro::Product sample = product;
  sample.rows = std::min(kSampleRows, ceil_div(product.rows, 2 * kSampleRows));
  sample.starts = starts.data();
  for (Index i = 0; i < sample.rows; ++i) {
    const Index row = sampled_row(product, i, sample.rows);
    starts.data()[i] = start_of(product, row);
    quants.data()[i] = copy.quants[row * copy.quant_step];
  }
  copy.quants = quants.data();
  const Index words = sample.rows * product.run_count * product.depth;
  for (sample.group = 4; sample.group > 1; sample.group /= 2) {
    if (product.depth % sample.group != 0) continue;
    const Index large = kernels_->find(sample, copy, first_) - first_;
    if (1000 * large * sample.group <= most_large(sample.group) * words) break;
  }
  return sample.group;
}

void LargeGroups::correct(const micro::Product& product, Index top) {
  if (top == 0) next_ = first_;
  if (next_ != end_) next_ = kernels_->correct(product, top, next_, end_);
}

}  // namespace mxnet::core::kernels
