#include "kernels/stage/bands.h"

#include <algorithm>
#include <cstring>

#include "base/buffers.h"
#include "base/parallel.h"

namespace mxnet::core::kernels {
namespace {

constexpr Index kTurnCycles = 300;
// With bands sized for a smaller cache, moving the kept rows costs more than the cache saves.
constexpr Index kLeastCache = Index{1} << 20;

Index bytes_for_each_thread(const Stage& stage) {
  return stage.out.rows() * stage.out_row_bytes() / threading::max_threads();
}

}  // namespace

bool Bands::may_join(const Stage& first, const Stage& second) {
  return !second.reads_whole && first.out.rows() == second.data.rows() &&
         bytes_for_each_thread(first) > micro::cache_bytes() / 4;
}

Bands::Bands(Stages stages) : stages_(std::move(stages)) {
  const Stage& last = *stages_.back();
  const Index threads = threading::max_threads(), cache = micro::cache_bytes();
  // `strip_bytes` and `band` are measured in strips of the last stage.
  Index strip_bytes = 0, band = 1, weight_bytes = 0, alone = 0;
  for (const auto& stage : stages_) {
    const Index rows = ceil_div(stage->out.rows(), last.strips());
    if (stage != stages_.back()) strip_bytes += rows * stage->out_row_bytes();
    band = std::max(band, ceil_div(stage->least_rows, rows));
    weight_bytes += stage->weight_bytes;
    alone += stage->out.rows() * stage->row_cycles / threads;
  }
  band = std::max(band, (std::max(cache, kLeastCache) / 2 - weight_bytes) / 2 / strip_bytes);
  Index slowest = 0, bytes = 0;
  for (Index thread = 0; thread < std::min(threads, last.strips()); ++thread) {
    const Range own = even_part({0, last.strips()}, thread, std::min(threads, last.strips()));
    const Schedule& made = schedules_.emplace_back(schedule(own, band));
    slowest = std::max(slowest, made.cycles);
    bytes = std::max(bytes, made.offsets.back() * 4);
  }
  saved_ = alone - slowest;
  // Each intermediate saves a round trip to the shared cache or, if it is very large, to memory.
  const bool fits = bytes + weight_bytes <= cache * 3 / 4;
  for (std::size_t i = 0; i + 1 < stages_.size(); ++i) {
    const Index whole = bytes_for_each_thread(*stages_[i]);
    saved_ += (fits ? whole / 16 : 0) + (whole > 4 * cache && bytes < 2 * cache ? whole / 16 : 0);
  }
}

Bands::Schedule Bands::schedule(Range strips, Index band) const {
  const std::size_t last = stages_.size() - 1;
  Schedule made;
  // The rows currently in each stage's buffer, and their peak count.
  std::vector<Range> buffered(last + 1, {0, 0});
  Shape most(last);
  const Index bands = std::max<Index>(1, strips.size() / band);
  for (Index i = 0; i < bands; ++i) {
    const std::size_t first_turn = made.turns.size();
    Range needed = stages_[last]->rows_of(even_part(strips, i, bands));
    for (std::size_t s = last + 1; s-- > 0 && needed.size() > 0;) {
      const Stage& stage = *stages_[s];
      Range& own = buffered[s];
      if (needed.end <= own.end) break;
      // Round to whole strips, so that the new rows start on a strip boundary.
      needed = stage.rows_of(stage.strips_of(needed));
      const Range fresh{std::max(own.end, needed.first), needed.end};
      const Range kept{std::min(needed.first, own.end) - own.first, own.size()};
      made.turns.push_back({s, {fresh, 0}, kept});
      made.cycles +=
          kTurnCycles + fresh.size() * stage.row_cycles + kept.size() * stage.out_row_bytes() / 32;
      own = needed;
      if (s < last) most[s] = std::max(most[s], own.size());
      needed = stage.reads(fresh);
    }
    std::reverse(made.turns.begin() + static_cast<std::ptrdiff_t>(first_turn), made.turns.end());
    for (std::size_t t = first_turn; t < made.turns.size(); ++t) {
      StageRun& stage_run = made.turns[t];
      if (stage_run.stage > 0) stage_run.part.data_first = buffered[stage_run.stage - 1].first;
    }
  }
  made.offsets = {0};
  for (std::size_t s = 0; s < last; ++s) {
    const Index lines = ceil_div(most[s] * stages_[s]->out_row_bytes(), 64);
    made.offsets.push_back(made.offsets.back() + 16 * lines);
  }
  return made;
}

void Bands::run(const std::vector<Operands>& operands) const {
  for_each_block(static_cast<Index>(schedules_.size()), 1, [&](Index thread, Index /*one*/) {
    const Schedule& own = schedules_.data()[thread];
    const Buffer memory = borrow(own.offsets.back());
    for (const auto& [s, part, kept] : own.turns) {
      const Stage& stage = *stages_[s];
      Operands at = operands[s];
      const bool is_last = s + 1 == stages_.size();
      at.addend = stage.addend_at(part.rows.first, at.addend);
      if (s > 0) at.data = memory.get() + own.offsets[s - 1];
      const Index row = stage.out_row_bytes();
      if (is_last) {
        at.out = byte_offset(at.out, part.rows.first * row);
      } else {
        void* rows = memory.get() + own.offsets[s];
        std::memmove(rows, byte_offset(rows, kept.first * row),
                     static_cast<std::size_t>(kept.size() * row));
        at.out = byte_offset(rows, kept.size() * row);
      }
      stage.run(at, part);
    }
  });
}

}  // namespace mxnet::core::kernels
