// Convolution as an implicit GEMM of the input windows and the packed weights.
#include <algorithm>

#include "kernels/conv/clipping.h"
#include "kernels/conv/patches.h"
#include "kernels/gemm/panels.h"
#include "kernels/gemm/short_sums.h"
#include "kernels/gemm/sparse.h"

namespace mxnet::core::kernels {
namespace {

// The block size of the reduction dimension. It keeps a weight panel in cache, and shorter sums
// have less rounding error.
constexpr Index kMostWords = 512;
// The fewest output pixels that amortise reading the weights from cache.
constexpr Index kLeastPixels = 96;

// A block of the reduction dimension: several whole runs, or part of one.
struct ReductionBlock {
  Index run;
  Index runs;
  Index skipped;
  Index depth;
};

std::vector<ReductionBlock> pieces_of(Index runs, Index depth) {
  std::vector<ReductionBlock> pieces;
  const Index cuts = ceil_div(depth, kMostWords);
  const Index groups = ceil_div(runs, std::max<Index>(1, kMostWords / depth));
  for (Index group = 0; group < groups; ++group) {
    const Range some = even_part({0, runs}, group, groups);
    for (Index cut = 0; cut < cuts; ++cut) {
      const Range words = even_part({0, depth}, cut, cuts);
      pieces.push_back({some.first, some.size(), words.first, words.size()});
    }
  }
  return pieces;
}

class Direct {
 public:
  Direct(const Geometry& layer, const Fusion& fusion, Layout given)
      : layer_(layer),
        filters_{layer.out.channels, layer.data.channels, layer.taps(), fusion.transposed_weights},
        panels_(filters_.count),
        floats_(fusion.bfloat16 && !fusion.int8),
        patches_(layer, fusion.int8 ? &integer_kernels(given.quant, layer.taps()) : nullptr,
                 floats_, given),
        bounds_(fusion.bounds),
        given_(given) {
    const auto runs = static_cast<Index>(patches_.runs().size());
    if (fusion.int8) {
      integers_.emplace(filters_, runs, integer_kernels(given.quant, layer.taps()));
      unit_ = integers_->kernels->unit;
      addend_ = fusion.addend;
      if (in_bytes(fusion.out)) out_ = fusion.out;
      // Up to four rows use an unfused loop, which reads the weights faster.
      rescales_ = integers_->kernels->rescale && in_bytes(given.quant) &&
                  layer.out.rows() * layer.out.width > 4;
      clips_ = rescales_ && given.quant.zero_point == 0 && layer.down.pad + layer.across.pad > 0 &&
               layer.down.dilate * layer.across.dilate == 1 &&
               filters_.channels % integers_->kernels->per_word == 0;
    }
    depth_ = integers_ ? integers_->depth : filters_.taps / runs * floats_.words(filters_.channels);
    words_ = integers_ ? integers_->words() : runs * depth_;
    pieces_ = pieces_of(runs, depth_);
    // Between the blocks of a reduction, the result holds the sums.
    if (floats_.narrow() && in_bfloat16(fusion.out) && pieces_.size() == 1) out_ = fusion.out;
    // Weights that do not fit the cache are re-read for each block of rows, so use large blocks.
    const Index pixel_bytes =
        filters_.channels * patches_.element_size() * layer.down.stride * layer.across.stride;
    const Index pixels = streams() ? micro::cache_bytes() / 2 / pixel_bytes : 0;
    block_rows_ = ceil_div(std::clamp(pixels, kLeastPixels, 4 * kLeastPixels), layer.out.width);
  }

  const char* name() const { return integers_ ? "int8" : floats_.narrow() ? "bfloat16" : "direct"; }

  Packing packing() const {
    if (integers_) return integers_->packing();
    return floats_.narrow() ? bfloat16_panels(filters_) : float_panels(filters_);
  }

  Stage stage() const {
    Stage stage{layer_.data, layer_.out, layer_.down, given_.quant, addend_, out_};
    stage.reads_whole = given_.block != filters_.channels;
    panels_.share_out(stage);
    const Index lanes = micro::kernels().lanes,
                relative_speed = integers_ ? integers_->kernels->relative_speed : 1;
    // Each thread gathers its own rows.
    stage.unshared_row_cycles = unit_ != nullptr ? layer_.out.width * 2 * words_ / lanes : 0;
    stage.row_cycles =
        stage.unshared_row_cycles +
        layer_.out.width * panels_.whole_width() * (words_ / relative_speed + 8) / (2 * lanes) + 1;
    stage.weight_bytes = weight_bytes();
    stage.least_rows = streams() ? block_rows_ : ceil_div(kLeastPixels / 2, layer_.out.width);
    stage.run = [layer = *this](const Operands& at, const Part& part) { layer.run(at, part); };
    return stage;
  }

 private:
  Index weight_bytes() const { return panels_.whole_width() * words_ * 4; }
  bool streams() const { return weight_bytes() > micro::cache_bytes() / 4; }

  void run(const Operands& at, const Part& part) const {
    const Range own = panels_.of(part);
    const Index blocks = parts_of_about(block_rows_, part.rows);
    Patches::Scratch scratch = patches_.scratch_for(ceil_div(part.rows.size(), blocks));
    std::vector<Clipped> kinds;
    if (unit_ != nullptr) unit_->start();
    for (Index block = 0; block < blocks; ++block) {
      const Range rows = even_part(part.rows, block, blocks);
      micro::Product product{};
      patches_.describe_input(at.data, part.data_first, rows, scratch, product);
      product.depth = depth_;
      if (clips_) sort_by_clipping(layer_, rows, product.starts, kinds);
      const Buffer gathered = unit_ != nullptr ? gather(words_, product) : nullptr;
      if (in_bytes(given_.quant)) scratch.quants.assign(1, given_.quant);
      LargeGroups large(integers_ ? integers_->kernels->short_sums : nullptr, product,
                        scratch.quants);
      const Index top = (rows.first - part.rows.first) * layer_.out.row_size();
      const Buffer carried =
          !integers_ && !floats_.narrow() && is_sparse(product, panels_)
              ? borrow(product.rows * micro::kMostSparsePanels * micro::kernels().panel)
              : nullptr;
      for (Index panel = own.first, count = 0; panel < own.end; panel += count) {
        count = carried ? panels_per_call(panels_, {panel, own.end}) : 1;
        const Index first = panels_.first(panel), end = panels_.first(panel + count);
        product.columns = std::min(end, filters_.count) - first;
        product.b = byte_offset(at.weights, first * words_ * 4);
        product.b_row = panels_.width(panel) * 4;
        const Operands here{nullptr, at.weights, at.bias + first,
                            byte_offset(at.addend, (top + first) * element_bytes(addend_)),
                            byte_offset(at.out, (top + first) * element_bytes(out_))};
        // Prefetch the next panel, unless it is in cache already.
        const bool last = panel + count == own.end;
        const Index next = !last                             ? end
                           : streams() && block + 1 < blocks ? panels_.first(own.first)
                                                             : -1;
        product.ahead = next >= 0 && (block == 0 || streams())
                            ? byte_offset(at.weights, next * words_ * 4)
                            : nullptr;
        if (!integers_) {
          in_floats(product, here, count > 1 ? carried.get() : nullptr);
        } else if (rescales_) {
          in_one_pass(*integers_, product, here, first, kinds);
        } else {
          in_integers(*integers_, product, here, first, scratch.quants, large);
        }
      }
    }
    if (unit_ != nullptr) unit_->stop();
  }

  // If `carried` gives scratch for the accumulators, this uses the sparse product.
  void in_floats(micro::Product product, const Operands& at, float* carried) const {
    const char *const a = product.a, *const next_panel = product.ahead;
    product.c = at.out;
    product.rounds = in_bfloat16(out_);
    product.c_row = product.addend_row = filters_.count;
    product.bias = at.bias;
    product.addend = static_cast<const float*>(at.addend);
    for (const ReductionBlock& piece : pieces_) {
      const bool last = &piece == &pieces_.back();
      const Index bytes = piece.runs * piece.depth * product.b_row;
      product.a = a + piece.skipped * 4;
      product.runs = patches_.runs().data() + piece.run;
      product.run_count = piece.runs;
      product.depth = piece.depth;
      product.bounds = last ? bounds_ : micro::kUnbounded;
      product.ahead = last ? next_panel : product.b + bytes;
      product.ahead_bytes = product.ahead != nullptr ? bytes : 0;
      carried != nullptr ? micro::kernels().sparse_product(product, words_ * product.b_row, carried)
                         : floats_.multiply(product);
      product.b += bytes;
      product.bias = nullptr;
      product.addend = static_cast<const float*>(at.out);
    }
  }

  // The epilogue for the panel that starts at filter `first`, and the rows from `top`.
  micro::Rescaling rescaling(const IntegerPanels& packed, const Operands& at, Index first,
                             Index top, QuantParams quant) const {
    const Index row = filters_.count;
    return {0,
            0,
            nullptr,
            quant,
            nullptr,
            at.weights + packed.totals() + first,
            at.weights + packed.scales() + first,
            at.bias,
            {byte_offset(at.addend, top * row * element_bytes(addend_)), row, addend_},
            bounds_,
            {byte_offset(at.out, top * row * element_bytes(out_)), row, out_}};
  }

  void in_one_pass(const IntegerPanels& packed, micro::Product product, const Operands& at,
                   Index first, const std::vector<Clipped>& kinds) const {
    const micro::Rescaling rescale = rescaling(packed, at, first, 0, given_.quant);
    product.rescaling = &rescale;
    product.ahead_bytes = product.ahead != nullptr ? words_ * product.b_row : 0;
    if (!clips_) return packed.kernels->product(product);
    for (const Clipped& kind : kinds) {
      if (kind.pixels.empty()) continue;
      micro::Product some = product;
      kind.narrow(filters_.channels / packed.kernels->per_word, some);
      some.ahead_bytes = product.ahead_bytes * some.rows / product.rows;
      packed.kernels->product(some);
      product.ahead += some.ahead_bytes;
    }
  }

  void in_integers(const IntegerPanels& packed, micro::Product product, const Operands& at,
                   Index first, const std::vector<QuantParams>& quants, LargeGroups& large) const {
    constexpr Index kWidest = 64;
    alignas(64) std::int32_t sums[micro::IntegerKernels::kMostRows * kWidest];
    const micro::Kernels& kernels = micro::kernels();
    const Index rows = product.rows, side = packed.kernels->side;
    const Index groups = ceil_div(rows, packed.kernels->most_rows);
    product.c = sums;
    product.c_row = kernels.panel;
    product.ahead_bytes = product.ahead != nullptr ? words_ * product.b_row / groups : 0;
    for (Index group = 0; group < groups; ++group) {
      const Range sides = even_part({0, ceil_div(rows, side)}, group, groups);
      const Range some{sides.first * side, std::min(rows, sides.end * side)};
      product.rows = some.size();
      packed.kernels->product(product);
      large.correct(product, some.first);
      micro::Rescaling work = rescaling(packed, at, first, some.first, quants[0]);
      work.rows = some.size();
      work.columns = product.columns;
      work.sums = sums;
      work.row_quants = in_bytes(given_.quant) ? nullptr : quants.data() + some.first;
      kernels.rescale(work);
      product.starts != nullptr ? void(product.starts += some.size())
                                : void(product.a += some.size() * product.a_row);
      product.ahead += product.ahead_bytes;
    }
  }

  Geometry layer_;
  Filters filters_;
  Panels panels_;
  FloatFactors floats_;
  Patches patches_;
  micro::Bounds bounds_;
  Layout given_;
  std::optional<IntegerPanels> integers_;
  const micro::TileUnit* unit_ = nullptr;
  bool rescales_ = false;
  bool clips_ = false;
  QuantParams addend_ = {};
  QuantParams out_ = {};
  Index depth_;  ///< Words per run.
  Index words_;
  std::vector<ReductionBlock> pieces_;
  Index block_rows_;
};

}  // namespace

Kernel direct(const Geometry& layer, const Fusion& fusion, Layout given) {
  if (given.block != 1 || fusion.int8) given.block = layer.data.channels;
  const Direct made(layer, fusion, given);
  return kernel_of(made.name(), made.stage(), made.packing());
}

}  // namespace mxnet::core::kernels
